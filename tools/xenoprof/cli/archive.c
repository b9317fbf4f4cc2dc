// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/archive.h"

#include "account/overrides.h"
#include "cli/cli.h"
#include "cli/progress_display.h"

static char *output;

static const struct poptOption options[] = { { "output", 'o', POPT_ARG_STRING, &output, 0,
					       "the file to make", "FILE" },
					     SYMBOL_OPTIONS,
					     SESSION_OPTIONS,
					     LAST_OPTIONS };

static void print_result(const struct archive_result *result, const struct session *session,
			 const char *path)
{
	g_autofree char *missing = NULL;

	for (size_t i = 0; i < result->included->len; i++)
		print_message("added %s",
			      ((const struct symbol_file *)result->included->pdata[i])->path);
	if (result->without_code->len) {
		g_ptr_array_add(result->without_code, NULL);
		missing = g_strjoinv(", ", (char **)result->without_code->pdata);
		print_message("warning: found no file with the code of %s; name one with %s",
			      missing, file_options(session));
	}
	print_message("read it with \"xenoprof report --session %s\"", path);
}

bool command_archive(const char **argv, GError **error)
{
	g_autoptr(GPtrArray) included = g_ptr_array_new(), without_code = g_ptr_array_new();
	struct archive_result result = { included, without_code };
	g_autoptr(SymbolChoices) choices = NULL;
	g_autoptr(Session) session = NULL;
	g_autoptr(Builder) builder = NULL;
	g_auto(GStrv) operands = NULL;
	const char *path;

	start_progress_display(true);
	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...] -o FILE", 0, 1 },
			     &operands, error))
		return false;
	path = output ?: *operands;
	if (!path || (output && *operands))
		return fail_usage(error, "an archive needs one name; write -o FILE");

	if (!(session = open_chosen_session(&choices, error)) ||
	    !(builder = builder_create((struct session_name){ .name = path }, error)))
		return false;
	write_archive(builder, session, choices->finder, &result);
	if (!builder_finish(builder, session->is_complete, error))
		return false;
	print_result(&result, session, builder_draft(builder)->path);
	return true;
}
