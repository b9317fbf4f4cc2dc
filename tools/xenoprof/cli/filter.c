// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/filter.h"

#include "util/text.h"

static char **domain_lists, **mode_lists, **event_lists, **process_lists, **pid_lists;
static char **image_lists, **symbol_lists, **excluded_lists, *depth_text;
static char **excluded_process_lists, **in_stack_lists, **not_in_stack_lists;
static char **served_lists, **waiter_lists;

struct poptOption filter_options[] = {
	{ "domain", 0, POPT_ARG_ARGV, &domain_lists, 0,
	  "only these domains, each a name, an id or a UUID", "DOMAIN,..." },
	{ "serves", 0, POPT_ARG_ARGV, &served_lists, 0, "only back-end work for these guests",
	  "DOMAIN,..." },
	{ "waiter", 0, POPT_ARG_ARGV, &waiter_lists, 0,
	  "only what ran on a CPU that one of these domains waited for", "DOMAIN,..." },
	{ "mode", 0, POPT_ARG_ARGV, &mode_lists, 0, "only xen (or kvm), kernel, user or idle",
	  "MODE,..." },
	{ "process", 0, POPT_ARG_ARGV, &process_lists, 0,
	  "only processes of these names; * and ? are wildcards", "NAME,..." },
	{ "exclude-process", 0, POPT_ARG_ARGV, &excluded_process_lists, 0,
	  "no processes of these names", "NAME,..." },
	{ "pid", 0, POPT_ARG_ARGV, &pid_lists, 0, "only these processes", "PID,..." },
	{ "event", 'e', POPT_ARG_ARGV, &event_lists, 0, "only these events, ranked by the first",
	  "EVENT,..." },
	{ "image", 0, POPT_ARG_ARGV, &image_lists, 0, "only samples in these images", "NAME,..." },
	{ "symbol", 0, POPT_ARG_ARGV, &symbol_lists, 0, "only samples in these functions",
	  "NAME,..." },
	{ "exclude-symbol", 0, POPT_ARG_ARGV, &excluded_lists, 0, "no samples in these functions",
	  "NAME,..." },
	{ "in-stack", 0, POPT_ARG_ARGV, &in_stack_lists, 0,
	  "only samples with one of these functions anywhere in their stack", "NAME,..." },
	{ "not-in-stack", 0, POPT_ARG_ARGV, &not_in_stack_lists, 0,
	  "no samples with one of these functions in their stack", "NAME,..." },
	{ "depth", 0, POPT_ARG_STRING, &depth_text, 0, "only the innermost frames of each stack",
	  "FRAMES" },
	POPT_TABLEEND
};

static bool read_modes(struct filter *filter, GError **error)
{
	g_auto(GStrv) words = split_lists(mode_lists);

	for (char **word = words; word && *word; word++) {
		bool is_alias = !strcmp(*word, "kvm") || !strcmp(*word, "hypervisor");
		int mode = is_alias ? MODE_XEN : find_name(mode_names, NR_MODES, *word);

		if (mode < 0)
			return fail_usage(error, "no mode \"%s\"; choose xen, kernel, user or idle",
					  *word);
		filter->modes |= 1 << mode;
	}
	return true;
}

static bool read_pids(GArray *pids, GError **error)
{
	g_auto(GStrv) words = split_lists(pid_lists);

	for (char **word = words; word && *word; word++) {
		double pid;

		if (!parse_number("--pid", *word, 0, INT32_MAX, &pid, error))
			return false;
		g_array_append_vals(pids, &(uint32_t){ pid }, 1);
	}
	return true;
}

static bool read_patterns(const char *option, char *const *lists, char ***patterns_ret,
			  GError **error)
{
	*patterns_ret = split_lists(lists);
	if (lists && g_strv_contains((const char *const *)*patterns_ret, ""))
		return fail_usage(error, "%s has an empty name; write NAME,NAME", option);
	return true;
}

bool read_filter(struct filter *filter, GError **error)
{
	filter->domains = split_lists(domain_lists);
	filter->served = split_lists(served_lists);
	filter->waiters = split_lists(waiter_lists);
	filter->events = split_lists(event_lists);
	filter->processes = split_lists(process_lists);
	filter->pids = pid_lists ? g_array_new(false, false, sizeof(uint32_t)) : NULL;
	return read_modes(filter, error) && read_pids(filter->pids, error) &&
	       read_patterns("--exclude-process", excluded_process_lists,
			     &filter->excluded_processes, error) &&
	       read_patterns("--in-stack", in_stack_lists, &filter->in_stack, error) &&
	       read_patterns("--not-in-stack", not_in_stack_lists, &filter->not_in_stack, error) &&
	       read_patterns("--image", image_lists, &filter->images, error) &&
	       read_patterns("--symbol", symbol_lists, &filter->symbols, error) &&
	       read_patterns("--exclude-symbol", excluded_lists, &filter->excluded_symbols, error);
}

bool read_depth(unsigned int *depth_ret, GError **error)
{
	double depth = 0;

	if (!parse_number("--depth", depth_text, 1, INT32_MAX, &depth, error))
		return false;
	*depth_ret = depth;
	return true;
}
