// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "cli/oprofile/opdaemon.h"
#include "cli/oprofile/opfront.h"
#include "oprofile/cpu.h"

static char *cpu_type, *depth;
static int check_events, unit_mask, get_cpu_type, get_default_event, ignore_count, extra_mask, xml;

static const struct poptOption options[] = {
	{ "cpu-type", 'c', POPT_ARG_STRING, &cpu_type, 0, "for this type of CPU, and not this host",
	  "TYPE" },
	{ "check-events", 'e', POPT_ARG_NONE, &check_events, 0,
	  "check that these events can be sampled", NULL },
	{ "unit-mask", 'u', POPT_ARG_NONE, &unit_mask, 0, "show the event's usual unit mask",
	  NULL },
	{ "get-cpu-type", 'r', POPT_ARG_NONE, &get_cpu_type, 0, "show the type of CPU", NULL },
	{ "get-default-event", 'd', POPT_ARG_NONE, &get_default_event, 0,
	  "show the event that opcontrol samples by default", NULL },
	{ "callgraph", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &depth, 0, NULL, NULL },
	{ "ignore-count", 'i', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &ignore_count, 0, NULL,
	  NULL },
	{ "extra-mask", 'E', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &extra_mask, 0, NULL, NULL },
	{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &xml, 0, NULL, NULL },
	OP_EXAMPLE("ophelp -e CPU_CLK_UNHALTED:1000000 LLC_MISSES:6000"),
	LAST_OPTIONS
};

static bool find_counters(const char *type, struct xenoprof2_pmu *pmu, GError **error)
{
	return type ? op_find_cpu_type(type, pmu, error) : op_probe_host(pmu, true, error);
}

bool op_list_events(const char *type, GError **error)
{
	struct xenoprof2_pmu pmu;

	if (!find_counters(type, &pmu, error))
		return false;
	op_write_events(stdout, &pmu, !type);
	return true;
}

static bool check_fit(const GArray *events, const struct xenoprof2_pmu *pmu, GError **error)
{
	static const char *const fixed[] = { "instructions", "cycles", "ref-cycles" };
	uint32_t fixed_free = pmu->fixed_free, general = events->len;

	for (size_t i = 0; i < events->len; i++) {
		const struct event_spec *event = event_at(events, i);
		const char *kind = generic_name(event->config, pmu);

		if (!event->is_clock && !pmu_check(pmu, true, error))
			return false;
		if (!event->is_supported)
			return fail(error, "this CPU cannot count %s; \"ophelp\" lists what it can",
				    event->name);
		general -= event->is_clock;
		for (size_t j = 0; j < G_N_ELEMENTS(fixed); j++) {
			if (fixed_free & 1 << j && !g_strcmp0(kind, fixed[j])) {
				fixed_free &= ~(1 << j);
				general--;
			}
		}
	}
	if (general > pmu->general_free)
		set_counters_error(error, pmu, events->len, -ENOSPC);
	return general <= pmu->general_free;
}

static bool describe_events(char **words, const struct xenoprof2_pmu *pmu, GError **error)
{
	g_autoptr(GArray) events = parse_events(words, pmu, error);

	if (!events || !check_fit(events, pmu, error))
		return false;
	for (unsigned int i = 0; i < events->len; i++) {
		uint64_t config = event_at(events, i)->config;

		printf("%u%c",
		       check_events ? i :
		       unit_mask    ? op_unit_mask(config) :
				      op_event_number(config),
		       i + 1 < events->len ? ' ' : '\n');
	}
	return true;
}

bool command_ophelp(const char **argv, GError **error)
{
	g_auto(GStrv) words = NULL;
	struct xenoprof2_pmu pmu;

	if (!parse_arguments(argv,
			     (struct syntax){ options, "[OPTION...] [EVENT...]", 0, SIZE_MAX },
			     &words, error))
		return false;
	if (xml)
		return fail_usage(error, "there is no XML list; leave out --xml");
	if (extra_mask)
		return fail_usage(error, "events have no extra mask here; use --unit-mask");
	if (check_events + unit_mask + (get_cpu_type + get_default_event) * (1 + !!*words) > 1)
		return fail_usage(error, "these questions exclude each other; ask one");
	if ((check_events || unit_mask) && !*words)
		return fail_usage(error, "no event is named; write one after the flag");
	op_note_no_effect(depth, "--callgraph", "stacks do not change an event's minimum count");
	op_note_no_effect(ignore_count, "--ignore-count", "an event may always go without a count");

	if (!*words && !get_cpu_type && !get_default_event)
		return op_list_events(cpu_type, error);
	if (!find_counters(cpu_type, &pmu, error))
		return false;
	if (*words)
		return describe_events(words, &pmu, error);
	puts(get_cpu_type	   ? op_cpu_type(&pmu) :
	     op_has_counters(&pmu) ? OP_DEFAULT_EVENT :
				     OP_TIMER);
	return true;
}
