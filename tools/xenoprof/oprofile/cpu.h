/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counters and events in OProfile's terms. */
#ifndef XENOPROF_OPROFILE_CPU_H
#define XENOPROF_OPROFILE_CPU_H

#include <stdio.h>

#include "events/spec.h"
#include "account/account.h"

#define OP_TIMER "TIMER"
#define OP_CYCLES "CPU_CLK_UNHALTED"
#define OP_DEFAULT_EVENT OP_CYCLES ":1000000:0:1:1"

static inline bool op_has_counters(const struct xenoprof2_pmu *pmu)
{
	return pmu_check(pmu, true, NULL);
}

/* Such as "i386/arch_perfmon", or "timer". */
const char *op_cpu_type(const struct xenoprof2_pmu *pmu);

/* Fills @pmu_ret with the counters that all CPUs of @type have. */
bool op_find_cpu_type(const char *type, struct xenoprof2_pmu *pmu_ret, GError **error);

static inline unsigned int op_event_number(uint64_t config)
{
	/* AMD keeps the top four bits apart. */
	return (config & 0xff) | (config >> 24 & 0xf00);
}

static inline unsigned int op_unit_mask(uint64_t config)
{
	return config >> 8 & 0xff;
}

/* @with_model adds the events that libpfm4 knows for this CPU. */
void op_write_events(FILE *out, const struct xenoprof2_pmu *pmu, bool with_model);

/* An event of a session. */
struct op_event {
	char *name; /* Not escaped. */
	const char *description;
	unsigned int unit_mask;
	uint64_t period; /* The requested period, or 0. */
	bool is_timer;
};

struct op_event op_event_of(const struct session *session, uint32_t index);

/* The first line of a report's header. */
char *op_describe_cpu(const struct account *account);

#endif
