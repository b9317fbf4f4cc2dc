// SPDX-License-Identifier: GPL-2.0-or-later
/* What an annotation lacks: an error if that leaves nothing to show, or else warnings. */
#include "annotate/annotation.h"

#include "account/overrides.h"

#define MAX_NAMES 5

#define warn(annotation, ...) g_ptr_array_add((annotation)->warnings, g_strdup_printf(__VA_ARGS__))

enum problem { NO_CODE, NOT_IN_FILE, NO_LINES, NO_TEXT, NEWER_TEXT, PATCHED, NR_PROBLEMS };

static const struct {
	const char *cause, *remedy;
} problems[NR_PROBLEMS] = {
	[NO_CODE] = { "no file with the code of", "name it" },
	[NOT_IN_FILE] = { "the file lacks the code, or there is over 1 MiB of it, for",
			  "check that it is the file that ran" },
	[NO_LINES] = { "no source lines for", "name files with DWARF," },
	[NO_TEXT] = { "no source text for", "name the directory of the sources" },
	[NEWER_TEXT] = { "the source is newer than the build, and may not be what was compiled, for",
			 "compare it with the build's" },
	[PATCHED] = { "samples lie inside instructions of",
		      "the code that ran was patched, or is not the file's" },
};

static void note(GPtrArray *names, const char *name)
{
	if (names->len <= MAX_NAMES &&
	    !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, (void *)name);
}

static char *describe(const struct annotation *annotation, enum problem problem,
		      const GPtrArray *names)
{
	GString *text = g_string_new(problems[problem].cause);

	for (size_t i = 0; i < MIN(names->len, MAX_NAMES); i++)
		g_string_append_printf(text, "%s %s", i ? "," : "", (const char *)names->pdata[i]);
	g_string_append_printf(text, "%s; %s", names->len > MAX_NAMES ? " and more" : "",
			       problems[problem].remedy);
	if (problem == NO_CODE || problem == NO_LINES)
		g_string_append_printf(text, " with %s",
				       file_options(annotation->account->session));
	return g_string_free(text, false);
}

/* Returns whether the function has the code, or the lines, that were asked for. */
static bool find_problems(const struct annotation *annotation, const struct annotated *function,
			  GPtrArray **found)
{
	const struct annotate_options *options = annotation->options;
	bool has_code = instruction_at(function, 0)->bytes, has_lines = line_at(function, 0)->file;

	if (options->with_code && !has_code && function->code_file)
		note(found[NOT_IN_FILE], function->name);
	else if (options->with_code && !has_code)
		note(found[NO_CODE], function->image->name);
	if (!has_lines && !(options->with_code && (options->search.reads_nothing || !has_code)))
		note(found[NO_LINES],
		     function->dwarf_file ? function->name : function->image->name);

	for (size_t i = 0; i < function->lines->len; i++) {
		const struct source_file *file = line_at(function, i)->file;

		if (file && !file->lines && !options->search.reads_nothing)
			note(found[NO_TEXT], file->path);
		else if (file && file->is_newer)
			note(found[NEWER_TEXT], file->found_at);
	}
	for (size_t i = 0; i < function->instructions->len; i++)
		if (instruction_at(function, i)->inside)
			note(found[PATCHED], function->name);
	return options->with_code ? has_code : has_lines;
}

static bool fail_without_functions(const struct annotation *annotation, GError **error)
{
	if (annotation->omitted)
		return fail(error, "no function has %g%% of the samples; lower --threshold",
			    annotation->options->threshold);
	if (annotation->unresolved)
		return fail(
			error,
			"none of the %" PRIu64
			" samples is in a known function; see \"xenoprof report --symbol-status\" for what to supply",
			annotation->unresolved);
	return fail(error,
		    "no function with samples matches; see the report for those that have some");
}

bool check_annotation(struct annotation *annotation, GError **error)
{
	const GPtrArray *inherited = annotation->account->warnings;
	const struct finder *finder = annotation->account->options->symbols->finder;
	g_autoptr(GPtrArray) unread = g_ptr_array_new_with_free_func(g_free);
	enum problem fatal = NO_LINES;
	GPtrArray *found[NR_PROBLEMS];
	bool has_any = false;

	if (!annotation->functions->len)
		return fail_without_functions(annotation, error);
	for (size_t i = 0; i < inherited->len; i++)
		warn(annotation, "%s", (const char *)inherited->pdata[i]);
	add_finder_warnings(annotation->warnings, finder);
	add_finder_warnings(unread, finder);

	for (enum problem problem = 0; problem < NR_PROBLEMS; problem++)
		found[problem] = g_ptr_array_new();
	for (size_t i = 0; i < annotation->functions->len; i++)
		has_any |= find_problems(annotation, annotation->functions->pdata[i], found);
	if (annotation->options->with_code)
		fatal = found[NO_CODE]->len ? NO_CODE : NOT_IN_FILE;

	for (enum problem problem = 0; problem < NR_PROBLEMS; problem++) {
		g_autoptr(GPtrArray) names = found[problem];
		g_autofree char *text = names->len ? describe(annotation, problem, names) : NULL;

		if (text && !has_any && problem == fatal && problem == NO_LINES && unread->len)
			set_error(error, ERROR_FAILED, "%s", (const char *)unread->pdata[0]);
		else if (text && !has_any && problem == fatal)
			set_error(error, ERROR_FAILED, "%s", text);
		else if (text && problem == NO_TEXT)
			warn(annotation, "%s with %s", text, annotation->options->search_option);
		else if (text)
			warn(annotation, "%s", text);
	}
	return has_any;
}
