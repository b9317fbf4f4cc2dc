/* SPDX-License-Identifier: GPL-2.0-only */
/* The two sources that use the counters: one samples, and one only counts. */

#ifndef OPROFILE_COUNTERS_H
#define OPROFILE_COUNTERS_H

#include "source.h"

extern const struct prof_source prof_counters_source;
extern const struct prof_source prof_meter_source;

/* With the session's lock held; the first also with neither source started. */
int prof_counters_set_events(const struct xenoprof2_events *events);
void prof_counters_describe(struct xenoprof2_pmu *info, bool nmis_are_quiet);

/* Returns whether a counter had overflowed. */
bool prof_counters_nmi(const struct cpu_user_regs *regs);

#endif /* OPROFILE_COUNTERS_H */
