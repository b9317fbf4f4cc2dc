// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/oprofile/opspec.h"
#include "cli/progress_display.h"
#include "oprofile/annotation_view.h"
#include "util/text.h"

static int source, assembly, exclude_dependent;
static char *output_dir, *threshold, *demangling;
static char **search_lists, **base_lists, **file_lists, **excluded_file_lists;
static char **included_lists, **excluded_lists, **merge_lists, **objdump_lists;

static const struct poptOption options[] = {
	{ "source", 's', POPT_ARG_NONE, &source, 0, "samples beside each line of source", NULL },
	{ "assembly", 'a', POPT_ARG_NONE, &assembly, 0, "samples beside each instruction", NULL },
	{ "output-dir", 'o', POPT_ARG_STRING, &output_dir, 0,
	  "write each source file below this directory", "DIR" },
	{ "search-dirs", 'd', POPT_ARG_ARGV, &search_lists, 0,
	  "look for source files below these directories", "DIR,..." },
	{ "base-dirs", 'b', POPT_ARG_ARGV, &base_lists, 0,
	  "the prefixes of the build's paths that --search-dirs replaces", "DIR,..." },
	{ "include-file", 0, POPT_ARG_ARGV, &file_lists, 0, "only these source files",
	  "PATTERN,..." },
	{ "exclude-file", 0, POPT_ARG_ARGV, &excluded_file_lists, 0, "all but these source files",
	  "PATTERN,..." },
	{ "include-symbols", 'i', POPT_ARG_ARGV, &included_lists, 0, "only these symbols",
	  "NAME,..." },
	{ "exclude-symbols", 'e', POPT_ARG_ARGV, &excluded_lists, 0, "all but these symbols",
	  "NAME,..." },
	{ "threshold", 't', POPT_ARG_STRING, &threshold, 0,
	  "leave out files, or with -a symbols, below this share", "PERCENT" },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, &exclude_dependent, 0,
	  "only the images that are named, as always here", NULL },
	{ "merge", 'm', POPT_ARG_ARGV, &merge_lists, 0, "add up CPUs and threads, as always here",
	  "WHAT,..." },
	{ "demangle", 'D', POPT_ARG_STRING, &demangling, 0, "none or normal", "HOW" },
	{ "objdump-params", 0, POPT_ARG_ARGV, &objdump_lists, 0,
	  "-Mintel, -Matt, --show-raw-insn or --no-show-raw-insn", "FLAG,..." },
	WINDOW_OPTIONS,
	OP_READING_OPTIONS,
	OP_EXAMPLE("opannotate --assembly -t 5 image:domain1-kernel"),
	LAST_OPTIONS
};

struct request {
	const struct op_spec *spec;
	struct op_options profile;
	struct annotate_options annotation;
	struct op_listing listing;
};

static bool check_combination(GError **error)
{
	if (!source && !assembly)
		return fail_usage(error,
				  "nothing to annotate with; give --source, --assembly or both");
	if (output_dir && assembly)
		return fail_usage(error,
				  "--output-dir is for source files alone; leave out --assembly");
	if (output_dir && !*output_dir)
		return fail_usage(error, "--output-dir is empty; name a directory");
	if (objdump_lists && !assembly)
		return fail_usage(error, "--objdump-params is about instructions; add --assembly");
	if (base_lists && !search_lists)
		return fail_usage(error, "--base-dirs says what to replace; add --search-dirs");
	op_note_no_effect(search_lists && !source, "--search-dirs", "only --source reads sources");
	return true;
}

static bool read_objdump_flag(const char *word, struct request *request, GError **error)
{
	static const char *const prefixes[] = { "-M", "--disassembler-options=",
						"--disassembler-options" };
	const char *value = word;

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes) && value == word; i++)
		if (g_str_has_prefix(word, prefixes[i]))
			value += strlen(prefixes[i]);

	if (!strcmp(value, "intel") || !strcmp(value, "att"))
		request->annotation.syntax = *value == 'i' ? SYNTAX_INTEL : SYNTAX_ATT;
	else if (!strcmp(word, "--show-raw-insn") || !strcmp(word, "--no-show-raw-insn"))
		request->listing.with_bytes = !g_str_has_prefix(word, "--no");
	else if (*value)
		return fail_usage(
			error,
			"objdump is not run here, so \"%s\" cannot be passed on; choose from -Mintel, -Matt and --show-raw-insn",
			word);
	return true;
}

static bool read_objdump_flags(struct request *request, GError **error)
{
	g_autofree char *joined = objdump_lists ? g_strjoinv(",", objdump_lists) : g_strdup("");
	g_auto(GStrv) words = g_strsplit_set(joined, ", ", -1);

	for (char **word = words; *word; word++)
		if (!read_objdump_flag(*word, request, error))
			return false;
	return true;
}

static bool check_one_session(const struct op_spec *spec, GError **error)
{
	const char *dir;
	g_auto(GStrv) names = op_spec_sessions(spec, chosen_session(), &dir, error);

	return names && (!names[1] ||
			 fail_usage(error, "opannotate reads one session; choose, as in session:%s",
				    names[0]));
}

static bool read_options(struct request *request, GError **error)
{
	g_autofree char *merge = merge_lists ? g_strjoinv(",", merge_lists) : NULL;
	unsigned int merged;

	if (threshold && g_str_has_suffix(threshold, "%"))
		threshold[strlen(threshold) - 1] = '\0';
	for (char *const *path = request->annotation.search.directories; path && *path; path++)
		if (!g_file_test(*path, G_FILE_TEST_IS_DIR))
			return fail(error,
				    "\"%s\" of --search-dirs is not a directory; check the path",
				    *path);
	return parse_number("--threshold", threshold, 0, 100,
			    assembly ? &request->annotation.threshold : &request->listing.threshold,
			    error) &&
	       (!merge || op_parse_merging(merge, &merged, error)) &&
	       read_objdump_flags(request, error) && op_set_demangling(demangling, error) &&
	       check_one_session(request->spec, error);
}

static bool annotate_session(void *context, struct session *session, struct symbol_choices *choices,
			     GError **error)
{
	struct request request = *(const struct request *)context;
	g_autoptr(OpSelection) selection =
		op_selection_create(session, choices, request.spec, &request.profile, error);
	g_autoptr(OpProfile) profile = op_profile_create(&request.profile);
	g_autoptr(Annotation) annotation = NULL;

	if (!selection || !op_profile_add(profile, OP_NEW, selection, error))
		return false;
	if (!profile->has_rows[OP_NEW])
		return op_fail_no_samples(error);
	if (!(annotation = annotation_create(selection->account, &request.annotation, error)))
		return false;

	request.listing.profile = profile;
	request.listing.annotation = annotation;
	if (!(assembly ? op_write_assembly(stdout, &request.listing, error) :
			 op_write_sources(stdout, output_dir, &request.listing, error)))
		return false;
	print_warnings(annotation->warnings);
	return true;
}

/* The result belongs to @lists. */
static char **read_list(GPtrArray *lists, char **arguments)
{
	g_ptr_array_add(lists, op_split_lists(arguments));
	return lists->pdata[lists->len - 1];
}

bool command_opannotate(const char **argv, GError **error)
{
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autofree char *command_line = g_strjoinv(" ", (char **)argv);
	g_auto(OpSpecs) specs = {};
	struct request request;

	start_progress_display(true);
	if (!op_parse_arguments(argv, options, false, &specs, error) || !check_combination(error))
		return false;
	request = (struct request){
		.spec = &specs.sides[0],
		.profile.separation = SEPARATE_UNIT_MASK,
		.profile.with_symbols = true,
		.profile.narrows_account = true,
		.profile.symbols = read_list(lists, included_lists),
		.profile.excluded_symbols = read_list(lists, excluded_lists),
		.annotation.with_code = assembly,
		.annotation.search.directories = read_list(lists, search_lists),
		.annotation.search.prefixes = read_list(lists, base_lists),
		.annotation.search.reads_nothing = !source,
		.annotation.search_option = "--search-dirs",
		.listing.command_line = command_line,
		.listing.files = read_list(lists, file_lists),
		.listing.excluded_files = read_list(lists, excluded_file_lists),
	};
	return read_options(&request, error) &&
	       op_visit_sessions(&specs.sides[0], session_to_read(), annotate_session, &request,
				 error);
}
