/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Attributes exits to vCPUs.  An exit's record names only its CPU, so the ledger follows the
 * scheduler's records to know which vCPU ran there.
 */
#ifndef XENOPROF_EXITS_LEDGER_H
#define XENOPROF_EXITS_LEDGER_H

#include "exits/moments.h"
#include "exits/reasons.h"

#define MAX_TRACED_CPUS 16384
#define MAX_TRACED_VCPUS 65536

/* A vCPU's id combines its domid and its number, as in the trace. */
#define VCPU_ID(domid, vcpu) ((uint32_t)(domid) << 16 | (uint16_t)(vcpu))
#define UNKNOWN_VCPU UINT32_MAX

enum step_type {
	STEP_EXIT,
	STEP_ENTRY,
	STEP_SCHEDULED,
	STEP_DESCHEDULED,
	STEP_CONTINUED,
	STEP_LOST,
};

struct step {
	uint64_t order; /* The time, but never before that of the CPU's last step. */
	uint64_t tsc;
	uint16_t cpu, type;
	union {
		struct reason reason;
		uint32_t vcpu;
	};
	uint32_t lost;
};

struct entry {
	struct reason reason;
	uint64_t count;
	struct moments cycles; /* The durations of the exits whose end was seen. */
};

struct traced_vcpu {
	uint32_t id;
	GHashTable *entries; /* By reason. */
	struct entry *open; /* The exit that it is in, or NULL. */
	uint64_t exit_tsc, losses_at_exit;
	struct traced_cpu *cpu; /* Where it last ran, or NULL. */
};

struct exit_ledger {
	GHashTable *vcpus; /* By id. */
	GPtrArray *cpus;
	uint64_t first_tsc, last_tsc;
	uint64_t lost, losses; /* Records, and the gaps that they made. */
	uint64_t foreign_switches; /* Context switches that one CPU traced for another. */
	bool has_svm, has_vm_exits;
};

struct exit_ledger *exit_ledger_create(void);
void exit_ledger_destroy(struct exit_ledger *ledger);

/* Steps come in the order of time. */
void exit_ledger_apply(struct exit_ledger *ledger, const struct step *step);

/*
 * Assigns @vcpu to a CPU that traced no context switch.  Returns whether the CPU traced any step.
 */
bool exit_ledger_assume(struct exit_ledger *ledger, uint32_t cpu, uint32_t vcpu);

/* Attributes the exits that are left to UNKNOWN_VCPU. */
void exit_ledger_close(struct exit_ledger *ledger);

#endif
