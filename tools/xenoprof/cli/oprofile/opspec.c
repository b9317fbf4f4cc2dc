// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/oprofile/opspec.h"

#include "account/overrides.h"
#include "session/binaries.h"
#include "util/text.h"

#define NO_SAMPLES "error: no sample files found: "

static char **image_paths, *root, *verbose = op_not_given;

struct poptOption op_reading_options[] = {
	{ "image-path", 'p', POPT_ARG_ARGV, &image_paths, 0,
	  "also look for binaries below these directories", "DIR,..." },
	{ "root", 'R', POPT_ARG_STRING, &root, 0, "a copy of dom0's files", "DIR" },
	{ "verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL | POPT_ARGFLAG_DOC_HIDDEN,
	  &verbose, 0, NULL, NULL },
	POPT_TABLEEND
};

/* Acts as if the user had given xenoprof's own @option.  @value may be NULL. */
static bool set_symbol_option(const char *option, const char *value, GError **error)
{
	return parse_arguments((const char *[]){ "xenoprof", option, value, NULL },
			       (struct syntax){ symbol_options, "", 0, 0 }, NULL, error);
}

static bool add_directory(const char *option, const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return fail(error, "\"%s\" of %s is not a directory; check the path", path, option);
	return set_symbol_option("--symbol-path", path, error);
}

static bool read_places(GError **error)
{
	g_auto(GStrv) paths = split_lists(image_paths);
	g_autofree char *sysroot = g_strconcat("0=", root, NULL);

	for (char **path = paths; path && *path; path++)
		if (!add_directory("--image-path", *path, error))
			return false;
	return !root || (add_directory("--root", root, error) &&
			 set_symbol_option("--sysroot", sysroot, error));
}

bool op_parse_arguments(const char **argv, const struct poptOption *options, bool allows_diff,
			struct op_specs *specs, GError **error)
{
	const struct syntax syntax = { options, "[OPTION...] [IMAGE | TAG:VALUE,...]...", 0,
				       SIZE_MAX };
	g_auto(GStrv) words = NULL;

	if (!parse_arguments(argv, syntax, &words, error) || !op_specs_parse(specs, words, error))
		return false;
	if (specs->count > 1 && !allows_diff)
		return fail_usage(error, "%s compares no profiles; leave out the braces", argv[0]);
	op_note_no_effect(verbose != op_not_given, "--verbose",
			  "\"xenoprof report --symbol-status\" tells which files are used");
	return read_places(error);
}

bool op_set_demangling(const char *text, GError **error)
{
	static const char *const names[] = { "none", "normal", "smart" };
	enum { NONE, NORMAL, SMART };
	int kind = find_name(names, G_N_ELEMENTS(names), text ?: "normal");

	if (kind < 0)
		return fail_usage(error, "--demangle knows no \"%s\"; choose none or normal", text);
	op_note_no_effect(kind == SMART, "--demangle=smart", "names are demangled in full");
	return kind != NONE || set_symbol_option("--no-demangle", NULL, error);
}

static struct session *open_session(struct session_name name, struct window window, GError **error)
{
	struct session *session = session_open_window(name, window, error);
	g_autofree char *path = store_find(
		(struct session_name){ name.dir, name.name ?: DEFAULT_SESSION_NAME }, NULL);

	if (!session && (!path || is_empty_window(*error)))
		g_prefix_error(error, NO_SAMPLES);
	return session;
}

static bool visit_session(struct op_spec *spec, struct session_name name, struct window window,
			  op_session_visitor *visit, void *context, GError **error)
{
	g_autoptr(SymbolChoices) choices = NULL;
	g_autoptr(Session) session = open_session(name, window, error);

	if (!session || !(choices = load_symbol_choices(true, error)))
		return false;
	finder_set_supplier(choices->finder, supply_binary, session);
	op_spec_identify_files(spec, choices->finder);
	return apply_symbol_choices(session, choices, error) &&
	       visit(context, session, choices, error);
}

bool op_visit_sessions(struct op_spec *spec, struct session_name usual, op_session_visitor *visit,
		       void *context, GError **error)
{
	const char *dir;
	g_auto(GStrv) names = NULL;
	bool is_unnamed = !usual.name && !spec->texts[TAG_SESSION], has_any = false;
	struct window window;

	if (!read_window((struct moment_text){}, (struct moment_text){}, &window, error) ||
	    !(names = op_spec_sessions(spec, chosen_session(), &dir, error)))
		return false;
	for (char **name = names; *name; name++) {
		if (visit_session(spec, (struct session_name){ dir, is_unnamed ? NULL : *name },
				  window, visit, context, error))
			has_any = true;
		else if (is_empty_window(*error) && (has_any || name[1]))
			g_clear_error(error);
		else
			return false;
	}
	return true;
}

bool op_fail_no_samples(GError **error)
{
	return fail(error, NO_SAMPLES
		    "profile specification too strict ?; \"opreport\" alone shows what there is");
}
