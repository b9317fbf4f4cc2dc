// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/oprofile/opspec.h"
#include "export/output.h"
#include "oprofile/settings.h"
#include "oprofile/view.h"
#include "util/text.h"
#include "cli/progress_display.h"

static int symbols, details, callgraph, debug_info, show_address, accumulated, global_percent;
static int reverse, exclude_dependent, long_filenames, no_header, xml;
static char *threshold, *demangling, *output_path, *separate;
static char **sort_lists, **merge_lists, **included_lists, **excluded_lists;

static const struct poptOption options[] = {
	{ "symbols", 'l', POPT_ARG_NONE, &symbols, 0, "a row for each symbol, not each image",
	  NULL },
	{ "details", 'd', POPT_ARG_NONE, &details, 0, "also a row for each address", NULL },
	{ "callgraph", 'c', POPT_ARG_NONE, &callgraph, 0, "also each symbol's callers and callees",
	  NULL },
	{ "debug-info", 'g', POPT_ARG_NONE, &debug_info, 0, "add the source file and line", NULL },
	{ "show-address", 'w', POPT_ARG_NONE, &show_address, 0, "add each symbol's address", NULL },
	{ "accumulated", 'a', POPT_ARG_NONE, &accumulated, 0, "add running totals", NULL },
	{ "global-percent", '%', POPT_ARG_NONE, &global_percent, 0,
	  "indented rows too are shares of the whole", NULL },
	{ "threshold", 't', POPT_ARG_STRING, &threshold, 0, "leave out rows below this share",
	  "PERCENT" },
	{ "sort", 's', POPT_ARG_ARGV, &sort_lists, 0,
	  "by sample, image, app-name, symbol, debug or vma", "KEY,..." },
	{ "reverse-sort", 'r', POPT_ARG_NONE, &reverse, 0, "sort the other way", NULL },
	{ "separate", 0, POPT_ARG_STRING, &separate, 0,
	  "by none, lib, kernel, thread, cpu or all (as opcontrol was told)", "WHAT,..." },
	{ "merge", 'm', POPT_ARG_ARGV, &merge_lists, 0,
	  "undo --separate for cpu, lib, tid, tgid, unitmask or all", "WHAT,..." },
	{ "include-symbols", 'i', POPT_ARG_ARGV, &included_lists, 0, "only these symbols",
	  "NAME,..." },
	{ "exclude-symbols", 'e', POPT_ARG_ARGV, &excluded_lists, 0, "all but these symbols",
	  "NAME,..." },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, &exclude_dependent, 0,
	  "leave out what --separate charges to a process", NULL },
	{ "long-filenames", 'f', POPT_ARG_NONE, &long_filenames, 0, "show whole paths", NULL },
	{ "no-header", 'n', POPT_ARG_NONE, &no_header, 0, "only the rows", NULL },
	{ "demangle", 'D', POPT_ARG_STRING, &demangling, 0, "none or normal", "HOW" },
	{ "output-file", 'o', POPT_ARG_STRING, &output_path, 0, "write the report there", "FILE" },
	{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &xml, 0, NULL, NULL },
	WINDOW_OPTIONS,
	OP_READING_OPTIONS,
	OP_EXAMPLE("opreport -l -t 1 image:domain1-kernel"),
	LAST_OPTIONS
};

static bool check_combination(bool is_diff, GError **error)
{
	const char *needs_symbols = show_address   ? "--show-address" :
				    debug_info	   ? "--debug-info" :
				    accumulated	   ? "--accumulated" :
				    included_lists ? "--include-symbols" :
				    excluded_lists ? "--exclude-symbols" :
				    is_diff	   ? "a comparison" :
						     NULL;

	if (xml)
		return fail_usage(error,
				  "there is no XML report; use \"xenoprof report --format json\"");
	if (callgraph && details)
		return fail_usage(error, "--callgraph and --details exclude each other; give one");
	if (is_diff && (callgraph || details))
		return fail_usage(
			error,
			"a comparison has no call graph and no details; give only --symbols");
	if (needs_symbols && !symbols)
		return fail_usage(error, "%s is about symbols; add --symbols", needs_symbols);
	if (global_percent && symbols && !details && !callgraph)
		return fail_usage(
			error, "--symbols alone has no indented rows; leave out --global-percent");
	return true;
}

static bool read_order(struct op_view *view, GError **error)
{
	g_auto(GStrv) words = split_lists(sort_lists);
	unsigned int seen = 0;

	for (char **word = words; word && *word; word++) {
		int key = find_name(op_sort_names, NR_SORT_KEYS, *word);

		if (key < 0)
			return fail_usage(
				error,
				"--sort knows no \"%s\"; choose from sample, image, app-name, symbol, debug and vma",
				*word);
		if (key >= SORT_SYMBOL && !symbols)
			return fail_usage(error, "--sort=%s is about symbols; add --symbols",
					  *word);
		if (key == SORT_DEBUG && !debug_info)
			return fail_usage(error,
					  "--sort=debug needs the source lines; add --debug-info");
		if (!(seen & 1 << key))
			view->order[view->order_length++] = key;
		seen |= 1 << key;
	}
	return true;
}

/*
 * A session keeps every detail of every sample, so opcontrol's --separate and --image apply here.
 */
static bool apply_remembered(struct op_specs *specs, unsigned int *separation, GError **error)
{
	g_autofree char *path = op_settings_path();
	g_autofree char *dir = g_canonicalize_filename(chosen_session().dir, NULL);
	g_auto(OpSettings) settings = {};

	if (!op_settings_load(&settings, path, error))
		return false;
	if (strcmp(dir, op_session_dir(&settings)))
		return true;
	*separation = settings.separation;

	for (size_t i = 0; settings.image_filter && i < specs->count; i++) {
		if (specs->sides[i].texts[TAG_IMAGE])
			continue;
		print_message(
			"showing only %s, as \"opcontrol --image\" said; add 'image:*' for all",
			settings.image_filter);
		if (!op_spec_add(&specs->sides[i], TAG_IMAGE, settings.image_filter, error))
			return false;
	}
	return true;
}

static bool read_separation(struct op_specs *specs, unsigned int *separation, GError **error)
{
	g_autofree char *merge = merge_lists ? g_strjoinv(",", merge_lists) : NULL;
	unsigned int merged = 0;

	if (!apply_remembered(specs, separation, error) ||
	    (separate && !op_parse_separation(separate, separation, error)) ||
	    (merge && !op_parse_merging(merge, &merged, error)))
		return false;
	*separation = (*separation | SEPARATE_UNIT_MASK) & ~merged;
	return true;
}

struct adding {
	struct op_profile *profile;
	enum op_side side;
	const struct op_spec *spec;
};

static bool add_session(void *context, struct session *session, struct symbol_choices *choices,
			GError **error)
{
	const struct adding *adding = context;
	g_autoptr(OpSelection) selection = op_selection_create(session, choices, adding->spec,
							       adding->profile->options, error);

	return selection && op_profile_add(adding->profile, adding->side, selection, error);
}

static bool fill_profile(struct op_profile *profile, struct op_specs *specs, GError **error)
{
	/* Add the new profile first, so that the header and the addresses come from it. */
	for (enum op_side side = OP_NEW; side < specs->count; side++) {
		struct op_spec *spec = &specs->sides[specs->count - 1 - side];

		if (!op_visit_sessions(spec, session_to_read(), add_session,
				       &(struct adding){ profile, side, spec }, error))
			return false;
		if (!profile->has_rows[side]) {
			print_warnings(profile->warnings);
			return op_fail_no_samples(error);
		}
	}
	return true;
}

static bool write_report(struct op_view *view, GError **error)
{
	g_autoptr(Output) output = NULL;

	if (output_path && (!check_output_is_not_session(output_path, error) ||
			    !(output = output_create(output_path, error))))
		return false;
	view->out = output ? output->stream : stdout;
	view->reverse = reverse;
	view->with_header = !no_header;
	view->show_address = show_address || details;
	view->accumulate = accumulated;
	view->global_percent = global_percent;

	if (view->with_header)
		op_write_header(view);
	if (symbols)
		op_write_symbols(view);
	else
		op_write_images(view);
	print_warnings(view->profile->warnings);
	return !output || output_publish(output, error);
}

bool command_opreport(const char **argv, GError **error)
{
	g_auto(GStrv) included = NULL, excluded = NULL;
	g_autoptr(OpProfile) profile = NULL;
	g_auto(OpSpecs) specs = {};
	struct op_options settings;
	struct op_view view = {};
	unsigned int separation = 0;

	start_progress_display(true);
	if (!op_parse_arguments(argv, options, true, &specs, error))
		return false;
	symbols |= details || callgraph;
	if (threshold && g_str_has_suffix(threshold, "%"))
		threshold[strlen(threshold) - 1] = '\0';
	if (!check_combination(specs.count > 1, error) || !read_order(&view, error) ||
	    !parse_number("--threshold", threshold, 0, 100, &view.threshold, error) ||
	    !op_set_demangling(demangling, error) || !read_separation(&specs, &separation, error))
		return false;

	included = op_split_lists(included_lists);
	excluded = op_split_lists(excluded_lists);
	settings = (struct op_options){
		.separation = separation,
		.is_diff = specs.count > 1,
		.with_symbols = symbols,
		.with_addresses = details,
		.with_lines = debug_info,
		.with_calls = callgraph,
		.long_names = long_filenames,
		.without_dependents = exclude_dependent,
		.symbols = included,
		.excluded_symbols = excluded,
	};
	view.profile = profile = op_profile_create(&settings);
	return fill_profile(profile, &specs, error) && write_report(&view, error);
}
