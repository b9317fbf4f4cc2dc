// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/generic.h"

#define FIRST_ZEN_FAMILY 0x17
#define FIXED_REF_CYCLES (1 << 2)

const struct generic_event generic_events[] = {
	{ "cycles",
	  { "cpu-cycles", "CPU_CLK_UNHALTED" },
	  "core cycles while not halted",
	  0x003c,
	  0x0076,
	  0,
	  0,
	  0x11 },
	{ "instructions",
	  { "INST_RETIRED", "INST_RETIRED_ANY_P", "RETIRED_INSTRUCTIONS" },
	  "instructions retired",
	  0x00c0,
	  0x00c0,
	  0,
	  1,
	  0x08 },
	{ "ref-cycles",
	  {},
	  "cycles at the nominal frequency while not halted",
	  XENOPROF2_INTEL_REF_CYCLES,
	  0,
	  0,
	  -1,
	  0 },
	{ "bus-cycles",
	  { "UNHALTED_REFERENCE_CYCLES" },
	  "cycles of the reference clock while not halted",
	  0x013c,
	  0,
	  0,
	  2,
	  0x1d },
	{ "cache-references",
	  { "LLC_REFS" },
	  "requests to the last-level cache; on AMD, to L2; on Arm, to L1 data",
	  0x4f2e,
	  0x077d,
	  0xff60,
	  3,
	  0x04 },
	{ "cache-misses",
	  { "LLC_MISSES" },
	  "misses in that cache",
	  0x412e,
	  0x077e,
	  0x0964,
	  4,
	  0x03 },
	{ "branches",
	  { "branch-instructions", "BR_INST_RETIRED", "RETIRED_BRANCH_INSTRUCTIONS" },
	  "branches retired",
	  0x00c4,
	  0x00c2,
	  0,
	  5,
	  0x0c },
	{ "branch-misses",
	  { "BR_MISS_PRED_RETIRED", "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS" },
	  "mispredicted branches retired",
	  0x00c5,
	  0x00c3,
	  0,
	  6,
	  0x10 },
	{},
};

char fold_name_char(char c)
{
	return c == '_' ? '-' : g_ascii_tolower(c);
}

static bool is_same_name(const char *a, const char *b)
{
	for (; *a && fold_name_char(*a) == fold_name_char(*b); a++)
		b++;
	return !*a && !*b;
}

const struct generic_event *find_generic_event(const char *name)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (is_same_name(name, event->name))
			return event;
		for (const char *const *alias = event->aliases; *alias; alias++)
			if (is_same_name(name, *alias))
				return event;
	}
	return NULL;
}

uint64_t generic_config(const struct generic_event *event, const struct xenoprof2_pmu *pmu)
{
	if (pmu->driver == XENOPROF2_DRIVER_ARM)
		return pmu->missing_events >> event->arm & 1 ? 0 : event->arm;
	if (pmu->driver == XENOPROF2_DRIVER_AMD)
		return pmu->family >= FIRST_ZEN_FAMILY && event->zen ? event->zen : event->amd;
	if (pmu->driver != XENOPROF2_DRIVER_INTEL)
		return 0;
	if (event->intel_bit < 0)
		return pmu->fixed_free & FIXED_REF_CYCLES ? event->intel : 0;
	return pmu->missing_events & 1 << event->intel_bit ? 0 : event->intel;
}

const char *generic_name(uint64_t config, const struct xenoprof2_pmu *pmu)
{
	for (const struct generic_event *event = generic_events; config && event->name; event++)
		if (generic_config(event, pmu) == config)
			return event->name;
	return NULL;
}
