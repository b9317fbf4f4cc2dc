/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between the counters, which both vendors share, and each vendor's registers. */
#ifndef I386_TCG_PMU_INTERNAL_H
#define I386_TCG_PMU_INTERNAL_H

#include "pmu.h"

#define PMU_WIDTH 48
#define PMU_MASK MAKE_64BIT_MASK(0, PMU_WIDTH)

/* A counter's index is its bit in the global registers. */
#define PMU_FIRST_FIXED 32
#define PMU_SLOTS (PMU_FIRST_FIXED + 3)

#define SELECT_USR BIT_ULL(16)
#define SELECT_OS BIT_ULL(17)
#define SELECT_INT BIT_ULL(20)
#define SELECT_ENABLE BIT_ULL(22)

/* Events in each 1024 ns that the CPU is not halted. */
enum {
	RATE_CYCLES = 2048,
	RATE_INSTRUCTIONS = 1536,
	RATE_REFERENCE_CYCLES = 1024,
	RATE_BRANCHES = 256,
	RATE_CACHE_REFERENCES = 32,
	RATE_BRANCH_MISSES = 8,
	RATE_CACHE_MISSES = 2,
};

typedef struct PMUCounter {
	uint64_t select; /* For a fixed counter, what a general one would need. */
	uint64_t value;
	unsigned int fraction; /* In 1024ths. */
} PMUCounter;

typedef struct X86PMU X86PMU;

typedef struct PMUVendor {
	unsigned int max_version;
	bool masks_lvtpc;
	int64_t interrupt_delay_ns;
	uint64_t (*counters)(const X86PMU *pmu);
	unsigned int (*rate)(uint64_t select);
	void (*cpuid)(const X86PMU *pmu, uint32_t leaf, uint32_t subleaf, target_ulong *regs);
	PMUAccess (*msr)(X86PMU *pmu, uint32_t msr, uint64_t *value, bool write);
} PMUVendor;

extern const PMUVendor pmu_intel, pmu_amd;

/* Under the big QEMU lock. */
struct X86PMU {
	X86CPU *cpu;
	const PMUVendor *vendor;
	unsigned int version;
	uint64_t present; /* A bit for each counter. */

	PMUCounter counters[PMU_SLOTS];
	uint64_t global_control, global_status;

	bool halted, in_user_mode, in_nmi;
	int64_t counted_until;
	int64_t interrupt_at; /* 0 if none is on its way. */
	QEMUTimer *timer;
};

/* A plain register, in which only the bits of @writable may be set. */
static inline PMUAccess pmu_register(uint64_t *reg, uint64_t writable, uint64_t *value, bool write)
{
	if (!write)
		*value = *reg;
	else if (*value & ~writable)
		return PMU_FAULT;
	else
		*reg = *value;
	return PMU_DONE;
}

#endif
