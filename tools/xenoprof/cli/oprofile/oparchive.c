// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/oprofile/opspec.h"
#include "export/archive.h"
#include "util/text.h"
#include "cli/progress_display.h"

static char *directory;
static int list_files, exclude_dependent;

static const struct poptOption options[] = {
	{ "output-directory", 'o', POPT_ARG_STRING, &directory, 0, "where to put the archive",
	  "DIR" },
	{ "list-files", 'l', POPT_ARG_NONE, &list_files, 0, "only list the files that would go in",
	  NULL },
	{ "exclude-dependent", 'x', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &exclude_dependent, 0,
	  NULL, NULL },
	OP_READING_OPTIONS,
	OP_EXAMPLE("oparchive -o /tmp/run1 && opreport -l archive:/tmp/run1"),
	LAST_OPTIONS
};

static void print_path(const char *path)
{
	g_autofree char *safe = escape_for_terminal(path);

	puts(safe);
}

static bool archive_session(G_GNUC_UNUSED void *context, struct session *session,
			    struct symbol_choices *choices, GError **error)
{
	g_autoptr(GPtrArray) included = g_ptr_array_new(), without_code = g_ptr_array_new();
	g_autofree char *name = g_path_get_basename(session->path);
	g_autoptr(Builder) builder = NULL;

	if (g_str_has_suffix(name, SESSION_SUFFIX))
		name[strlen(name) - strlen(SESSION_SUFFIX)] = '\0';

	/* With --list-files the archive is never published, so no file remains. */
	builder = builder_create(
		(struct session_name){ list_files ? g_get_tmp_dir() : directory, name }, error);
	if (!builder)
		return false;
	write_archive(builder, session, choices->finder,
		      &(struct archive_result){ included, without_code });
	for (size_t i = 0; i < without_code->len; i++)
		print_message("warning: %s could not be found.",
			      (const char *)without_code->pdata[i]);

	if (list_files) {
		print_path(session->path);
		for (size_t i = 0; i < included->len; i++)
			print_path(((const struct symbol_file *)included->pdata[i])->path);
		return true;
	}
	if (!builder_finish(builder, session->is_complete, error))
		return false;
	print_earlier_session(builder_draft(builder)->earlier_name);
	return true;
}

static bool check_directory(GError **error)
{
	g_autofree char *path = directory ? g_canonicalize_filename(directory, NULL) : NULL;

	return list_files || (path && *directory && strcmp(path, "/")) ||
	       fail_usage(error, "an archive needs a directory of its own; write -o DIR");
}

bool command_oparchive(const char **argv, GError **error)
{
	const char *reason = "an archive holds its sessions whole, with every domain's samples";
	g_auto(OpSpecs) specs = {};

	start_progress_display(true);
	if (!op_parse_arguments(argv, options, false, &specs, error) || !check_directory(error))
		return false;
	op_note_no_effect(exclude_dependent, "--exclude-dependent", reason);
	for (enum op_tag tag = TAG_IMAGE; tag < NR_TAGS; tag++) {
		g_autofree char *word = g_strconcat(op_tag_names[tag], ":", NULL);

		op_note_no_effect(specs.sides[0].texts[tag], word, reason);
	}
	return op_visit_sessions(&specs.sides[0], chosen_session(), archive_session, NULL, error);
}
