// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/annotation_view.h"
#include "cli/opspec.h"
#include "util/text.h"
#include "cli/patience.h"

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
	  "what those take the place of, in the paths of the build", "DIR,..." },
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
				    "\"%s\" of --search-dirs is no directory; check the path",
				    *path);
	return parse_number("--threshold", threshold, 0, 100,
			    assembly ? &request->annotation.threshold : &request->listing.threshold,
			    error) &&
	       (!merge || op_parse_merging(merge, &merged, error)) &&
	       read_objdump_flags(request, error) && op_set_demangling(demangling, error) &&
	       check_one_session(request->spec, error);
}

static bool is_chosen(const struct request *request, const struct report *report,
		      const struct bucket_key *key)
{
	struct location location = locate_bucket(report->session, key);
	const char *name = location.symbol	  ? function_name(report->set.names, location) :
			   key->mode == MODE_IDLE ? image_name(location, MODE_IDLE) :
						    "(no symbols)";
	g_auto(OpImage) image =
		op_image_of(report->session, session_domain(report->session, key->domain), NULL,
			    key->mode, location, 0);

	return op_spec_has_image(request->spec, &image) &&
	       (!request->profile.symbols || op_matches(request->profile.symbols, name)) &&
	       !op_matches(request->profile.excluded_symbols, name);
}

struct recount {
	const struct op_spec *spec;
	GArray *buckets;
};

static void recount_sample(void *context, const struct counted *counted)
{
	const struct recount *recount = context;
	struct bucket *bucket = &g_array_index(recount->buckets, struct bucket, counted->bucket);

	if (op_spec_has_sample(recount->spec, counted->sample)) {
		bucket->samples++;
		bucket->weight += counted->sample->period ?: 1;
	}
}

static bool has_event(const struct op_profile *profile, const struct report *report, uint32_t index)
{
	struct op_event event = op_event_of(report, index);
	g_autofree char *name = event.name, *safe = escape_for_terminal(name);

	for (size_t i = 0; i < profile->columns->len; i++) {
		const struct op_event *other =
			&((struct op_column *)profile->columns->pdata[i])->event;

		if (!strcmp(safe, other->name) && event.period == other->period &&
		    event.unit_mask == other->unit_mask)
			return true;
	}
	return false;
}

/* Leaves only the profile's samples and events, so that the shares are those of opreport. */
static bool narrow_report(struct report *report, const struct request *request, GError **error)
{
	struct bucket *buckets = (struct bucket *)report->buckets->data;
	const char *events[MAX_EVENTS + 1] = {};

	for (size_t i = 0, count = 0; i < report->columns.count; i++)
		if (has_event(request->listing.profile, report, report->columns.events[i]))
			events[count++] = event_name(report->session, report->columns.events[i]);
	for (size_t i = 0; i < report->buckets->len; i++) {
		buckets[i].is_selected &= is_chosen(request, report, &buckets[i].key);
		buckets[i].weight = buckets[i].samples = 0;
	}
	visit_selected_samples(report, recount_sample,
			       &(struct recount){ request->spec, report->buckets });

	report->columns = (struct event_columns){};
	if (!choose_events(&report->columns, report->session, report->buckets, (char **)events,
			   error))
		return false;
	for (size_t i = 0; i < report->buckets->len; i++)
		buckets[i].is_selected =
			buckets[i].samples && report->columns.column_of[buckets[i].key.event] >= 0;
	return true;
}

static bool annotate_session(void *context, struct session *session, struct symbol_choices *choices,
			     GError **error)
{
	struct request request = *(const struct request *)context;
	const struct filter filter = { .domains = op_spec_texts(request.spec, TAG_DOMAIN) };
	const struct report_options selection = { .filter = &filter, .symbols = choices };
	g_autoptr(OpProfile) profile = op_profile_create(&request.profile);
	g_autoptr(Report) report = NULL;
	g_autoptr(Annotation) annotation = NULL;

	request.listing.profile = profile;
	if (!op_profile_add(profile, OP_NEW, session, choices, request.spec, error))
		return false;
	if (!profile->samples[OP_NEW])
		return op_fail_no_samples(error);
	if (!(report = report_create(session, &selection, error)) ||
	    !narrow_report(report, &request, error) ||
	    !(annotation = annotation_create(report, &request.annotation, error)))
		return false;

	request.listing.annotation = annotation;
	if (!(assembly ? op_write_assembly(stdout, &request.listing, error) :
			 op_write_sources(stdout, output_dir, &request.listing, error)))
		return false;
	for (size_t i = 0; i < annotation->warnings->len; i++)
		print_message("warning: %s", (const char *)annotation->warnings->pdata[i]);
	return true;
}

/* The result belongs to @lists. */
static char **read_list(GPtrArray *lists, char **arguments)
{
	g_autofree char *joined = arguments ? g_strjoinv(",", arguments) : NULL;

	g_ptr_array_add(lists, joined ? op_split_list(joined) : NULL);
	return lists->pdata[lists->len - 1];
}

bool command_opannotate(const char **argv, GError **error)
{
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autofree char *command_line = g_strjoinv(" ", (char **)argv);
	g_auto(OpSpecs) specs = {};
	struct request request;

	attend_to_user(true);
	if (!op_parse_arguments(argv, options, false, &specs, error) || !check_combination(error))
		return false;
	request = (struct request){
		.spec = &specs.sides[0],
		.profile.separation = SEPARATE_UNIT_MASK,
		.profile.with_symbols = true,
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
	       op_visit_sessions(&specs.sides[0], annotate_session, &request, error);
}
