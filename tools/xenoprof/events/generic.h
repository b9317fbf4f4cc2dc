/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that have one name on every CPU: perf's, and OProfile's for the same. */
#ifndef XENOPROF_EVENTS_GENERIC_H
#define XENOPROF_EVENTS_GENERIC_H

#include "events/pmu.h"

#define CLOCK_EVENT "cpu-clock"

struct generic_event {
	const char *name;
	const char *aliases[4];
	const char *description;
	uint16_t intel, amd, zen; /* Configs; 0 for none, or for zen as amd. */
	int8_t intel_bit; /* In missing_events, or -1. */
};

/* It ends with one that has no name. */
extern const struct generic_event generic_events[];

/* In any letter case, with - and _ alike.  NULL if there is none. */
const struct generic_event *find_generic_event(const char *name);

/* 0 if this host cannot count it. */
uint64_t generic_config(const struct generic_event *event, const struct xenoprof2_pmu *pmu);

/* The generic name of @config, or NULL. */
const char *generic_name(uint64_t config, const struct xenoprof2_pmu *pmu);

char fold_name_char(char c);

#endif
