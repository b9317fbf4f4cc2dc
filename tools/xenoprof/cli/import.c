// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include "cli/cli.h"
#include "cli/progress_display.h"

static const struct poptOption options[] = { SESSION_OPTIONS, LAST_OPTIONS };

bool command_import(const char **argv, GError **error)
{
	const struct syntax syntax = { options, "[OPTION...] FILE|-", 1, 1 };
	g_autoptr(Builder) builder = NULL;
	g_auto(GStrv) operands = NULL;
	struct import_result result;
	bool is_file;

	start_progress_display(true);
	if (!parse_arguments(argv, syntax, &operands, error))
		return false;
	is_file = strcmp(*operands, "-");
	if (is_file && !freopen(*operands, "r", stdin))
		return fail_file(error, "open", *operands);

	builder = builder_create(chosen_session(), error);
	if (!builder)
		return false;
	if (!import_lines(stdin, builder, &result, error)) {
		g_prefix_error(error, "%s: ", is_file ? *operands : "standard input");
		return false;
	}
	if (!builder_finish(builder, result.is_complete, error))
		return false;

	if (result.skipped_lines)
		print_message("warning: skipped %" PRIu64
			      " lines that are titles or of no known type",
			      result.skipped_lines);
	print_earlier_session(builder_draft(builder)->earlier_name);
	print_message("imported %" PRIu64 " samples into %s", builder->samples,
		      builder_draft(builder)->path);
	return true;
}
