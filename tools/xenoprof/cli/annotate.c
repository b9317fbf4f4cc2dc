// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/annotation.h"
#include "cli/filter.h"
#include "util/text.h"
#include "cli/progress_display.h"

#define DEFAULT_FUNCTIONS 5
#define DEFAULT_LINE_CONTEXT 3

static char *syntax_text, *format_text, *threshold_text, *limit_text, *context_text;
static char **source_lists;
static int only_lines, no_source, with_bytes, per_cpu;

static const struct poptOption options[] = {
	{ "lines", 'l', POPT_ARG_NONE, &only_lines, 0, "by source line, and not by instruction",
	  NULL },
	{ "no-source", 0, POPT_ARG_NONE, &no_source, 0, "read and show no source text", NULL },
	{ "source-path", 0, POPT_ARG_ARGV, &source_lists, 0,
	  "look for source files below these directories", "DIR:..." },
	{ "syntax", 'M', POPT_ARG_STRING, &syntax_text, 0, "att or intel (att)", "SYNTAX" },
	{ "bytes", 0, POPT_ARG_NONE, &with_bytes, 0, "show each instruction's bytes", NULL },
	{ "per-cpu", 0, POPT_ARG_NONE, &per_cpu, 0, "add a column for each CPU", NULL },
	{ "context", 'C', POPT_ARG_STRING, &context_text, 0,
	  "only this many instructions or lines around those with samples", "COUNT" },
	{ "threshold", 't', POPT_ARG_STRING, &threshold_text, 0,
	  "leave out functions below this share", "PERCENT" },
	{ "limit", 'n', POPT_ARG_STRING, &limit_text, 0, "at most this many functions; 0 for all",
	  "COUNT" },
	{ "format", 0, POPT_ARG_STRING, &format_text, 0, "text, json or csv", "FORMAT" },
	FILTER_OPTIONS,
	WINDOW_OPTIONS,
	SYMBOL_OPTIONS,
	SESSION_OPTIONS,
	LAST_OPTIONS
};

static bool read_source_path(char ***directories_ret, GError **error)
{
	g_autofree char *joined = source_lists ? g_strjoinv(":", source_lists) : g_strdup("");

	*directories_ret = g_strsplit(joined, ":", -1);
	for (char **directory = *directories_ret; *directory; directory++)
		if (!g_file_test(*directory, G_FILE_TEST_IS_DIR))
			return fail(error,
				    "\"%s\" of --source-path is not a directory; check the path",
				    *directory);
	return true;
}

static void add_symbols(struct filter *filter, char *const *names)
{
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();

	if (!*names)
		return;
	g_strv_builder_addv(all, (const char **)names);
	if (filter->symbols)
		g_strv_builder_addv(all, (const char **)filter->symbols);
	g_strfreev(filter->symbols);
	filter->symbols = g_strv_builder_end(all);
}

static bool read_options(struct annotate_options *settings, struct text_style *style,
			 bool is_overview, GError **error)
{
	int syntax = find_name(syntax_names, NR_SYNTAXES, syntax_text ?: "att");
	double limit = is_overview && !threshold_text ? DEFAULT_FUNCTIONS : 0;
	double context = only_lines ? DEFAULT_LINE_CONTEXT : MAX_FUNCTION_BYTES;
	unsigned int depth;

	if (syntax < 0)
		return fail_usage(error, "no syntax \"%s\"; choose att or intel", syntax_text);
	if (only_lines && (syntax_text || with_bytes))
		return fail_usage(error, "--lines shows no instruction; leave out %s",
				  with_bytes ? "--bytes" : "--syntax");
	if (!parse_number("--threshold", threshold_text, 0, 100, &settings->threshold, error) ||
	    !parse_number("--limit", limit_text, 0, UINT32_MAX, &limit, error) ||
	    !parse_number("--context", context_text, 0, UINT32_MAX, &context, error) ||
	    !read_depth(&depth, error))
		return false;

	settings->syntax = syntax;
	settings->limit = limit;
	settings->with_code = !only_lines;
	settings->per_cpu = per_cpu;
	settings->search.reads_nothing = no_source;
	*style = (struct text_style){ wants_colour(), with_bytes, context };
	return true;
}

/* Among several names, a mistyped name would otherwise go unnoticed. */
static void warn_of_unmatched(struct annotation *annotation, char *const *patterns)
{
	for (; patterns && *patterns && !annotation->omitted; patterns++) {
		bool is_matched = false;

		for (size_t i = 0; i < annotation->functions->len && !is_matched; i++)
			is_matched = g_pattern_match_simple(
				*patterns,
				((const struct annotated *)annotation->functions->pdata[i])->name);
		if (!is_matched)
			g_ptr_array_add(
				annotation->warnings,
				g_strdup_printf("no function \"%s\" has samples; see the report",
						*patterns));
	}
}

bool command_annotate(const char **argv, GError **error)
{
	const struct syntax syntax = { options, "[OPTION...] [FUNCTION...]", 0, SIZE_MAX };
	struct annotate_options settings = { .search_option = "--source-path" };
	g_auto(GStrv) names = NULL, directories = NULL;
	g_auto(Filter) filter = {};
	struct account_options selection = { .filter = &filter };
	g_autoptr(SymbolChoices) choices = NULL;
	g_autoptr(Session) session = NULL;
	g_autoptr(Account) account = NULL;
	g_autoptr(Annotation) annotation = NULL;
	struct text_style style;
	enum format format;

	start_progress_display(true);
	if (!parse_arguments(argv, syntax, &names, error) ||
	    !parse_format(format_text, &format, error) || !read_filter(&filter, error))
		return false;
	add_symbols(&filter, names);
	if (!read_options(&settings, &style, format == FORMAT_TEXT && !filter.symbols, error) ||
	    !read_source_path(&directories, error) ||
	    !(session = open_chosen_session(&choices, error)))
		return false;

	settings.search.directories = directories;
	selection.symbols = choices;
	selection.details = per_cpu ? DETAIL_CPU : 0;
	if (!(account = account_create(session, &selection, error)) ||
	    !(annotation = annotation_create(account, &settings, error)))
		return false;
	warn_of_unmatched(annotation, filter.symbols);

	if (format == FORMAT_JSON)
		write_annotation_json(stdout, annotation);
	else if (format == FORMAT_CSV)
		write_annotation_csv(stdout, annotation);
	else
		write_annotation_text(stdout, annotation, style);

	print_warnings(annotation->warnings);
	return true;
}
