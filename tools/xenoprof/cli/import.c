// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include "cli/cli.h"
#include "cli/progress_display.h"
#include "import/perf_import.h"

static const struct poptOption options[] = { SESSION_OPTIONS, LAST_OPTIONS };

static bool import_text(struct builder *builder, GPtrArray *warnings, bool *is_complete_ret,
			GError **error)
{
	struct import_result result;

	if (!import_lines(stdin, builder, &result, error))
		return false;
	if (result.skipped_lines)
		g_ptr_array_add(warnings,
				g_strdup_printf("skipped %" PRIu64
						" lines that are titles or of no known type",
						result.skipped_lines));
	*is_complete_ret = result.is_complete;
	return true;
}

/* Reads standard input, unless there is a @directory. */
static bool import_any(const char *directory, struct builder *builder, GPtrArray *warnings,
		       bool *is_complete_ret, GError **error)
{
	g_auto(PerfInput) input = {};

	if (!directory && !begins_like_perf_data(stdin))
		return import_text(builder, warnings, is_complete_ret, error);
	*is_complete_ret = true;
	return (directory ? read_perf_directory(&input, directory, error) :
			    read_perf_stream(&input, stdin, builder_draft(builder)->path, error)) &&
	       import_perf(&input, builder, warnings, error);
}

bool command_import(const char **argv, GError **error)
{
	const struct syntax syntax = { options, "[OPTION...] FILE|-", 1, 1 };
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Builder) builder = NULL;
	g_auto(GStrv) operands = NULL;
	bool is_file, is_directory, is_complete;

	start_progress_display(true);
	if (!parse_arguments(argv, syntax, &operands, error))
		return false;
	is_file = strcmp(*operands, "-");
	is_directory = is_file && is_perf_directory(*operands);
	if (is_file && !is_directory && !freopen(*operands, "r", stdin))
		return fail_file(error, "open", *operands);

	builder = builder_create(chosen_session(), error);
	if (!builder)
		return false;
	if (!import_any(is_directory ? *operands : NULL, builder, warnings, &is_complete, error)) {
		g_prefix_error(error, "%s: ", is_file ? *operands : "standard input");
		return false;
	}
	if (!builder_finish(builder, is_complete, error))
		return false;

	for (size_t i = 0; i < warnings->len; i++)
		print_message("warning: %s", (const char *)warnings->pdata[i]);
	print_earlier_session(builder_draft(builder)->earlier_name);
	print_message("imported %" PRIu64 " samples into %s", builder->samples,
		      builder_draft(builder)->path);
	return true;
}
