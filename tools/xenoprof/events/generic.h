/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that have one name on every CPU: perf's names, and OProfile's as aliases. */
#ifndef XENOPROF_EVENTS_GENERIC_H
#define XENOPROF_EVENTS_GENERIC_H

#include "events/pmu.h"

#define CLOCK_EVENT "cpu-clock"

struct generic_event {
	const char *name;
	const char *aliases[4];
	const char *description;
	/* Event configs.  0 means unsupported, except that a zen of 0 means the same as amd. */
	uint16_t intel, amd, zen;
	int8_t intel_bit; /* The event's bit in missing_events, or -1. */
	uint8_t arm; /* A common event of PMUv3, below 32. */
};

/* The last entry has a NULL name. */
extern const struct generic_event generic_events[];

/* Ignores letter case, and treats - and _ alike.  NULL if there is no such event. */
const struct generic_event *find_generic_event(const char *name);

/* 0 if this host cannot count the event. */
uint64_t generic_config(const struct generic_event *event, const struct xenoprof2_pmu *pmu);

/* The generic name of @config, or NULL. */
const char *generic_name(uint64_t config, const struct xenoprof2_pmu *pmu);

char fold_name_char(char c);

#endif
