// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cli/cli.h"
#include "account/overrides.h"
#include "session/binaries.h"
#include "util/text.h"

static char *session_dir, *session_name;

struct poptOption session_options[] = { { "session-dir", 0, POPT_ARG_STRING, &session_dir, 0,
					  "where sessions are kept (" DEFAULT_SESSION_DIR ")",
					  "DIR" },
					{ "session", 0, POPT_ARG_STRING, &session_name, 0,
					  "the session's name (" DEFAULT_SESSION_NAME
					  "; if there is none to read, a rotation's latest)",
					  "NAME" },
					POPT_TABLEEND };

static char *since_text, *until_text;

struct poptOption window_options[] = {
	{ "since", 0, POPT_ARG_STRING, &since_text, 0,
	  "from this moment on: 14:30, \"yesterday 23:00\", \"2h ago\", or +90s from the start",
	  "MOMENT" },
	{ "until", 0, POPT_ARG_STRING, &until_text, 0, "up to this moment", "MOMENT" },
	POPT_TABLEEND
};

struct symbol_arguments symbol_arguments;
static int no_demangle;

struct poptOption symbol_options[] = {
	{ "vmlinux", 0, POPT_ARG_ARGV, &symbol_arguments.kernels, 0,
	  "a domain's vmlinux, vmlinuz, System.map, kallsyms or module; can be repeated",
	  "DOMAIN=FILE" },
	{ "xen", 0, POPT_ARG_STRING, &symbol_arguments.xen, 0, "xen-syms, its map, or xen.gz",
	  "FILE" },
	{ "sysroot", 0, POPT_ARG_ARGV, &symbol_arguments.sysroots, 0,
	  "a copy of a guest's files, for its stripped programs", "DOMAIN=DIR" },
	{ "symbol-path", 0, POPT_ARG_ARGV, &symbol_arguments.search_path, 0,
	  "also look for files below these directories", "DIR:..." },
	{ "no-demangle", 0, POPT_ARG_NONE, &no_demangle, 0, "leave C++ and Rust names mangled",
	  NULL },
	{ "force-symbols", 0, POPT_ARG_NONE, &symbol_arguments.force, 0,
	  "use these files even if they seem to be the wrong ones", NULL },
	POPT_TABLEEND
};

const char *example_arguments;

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(poptContext, poptFreeContext, NULL)

bool parse_arguments(const char **argv, struct syntax syntax, char ***operands_ret, GError **error)
{
	g_auto(poptContext) context = poptGetContext(NULL, g_strv_length((char **)argv), argv,
						     syntax.options, POPT_CONTEXT_NO_EXEC);
	g_autofree char *usage = NULL;
	char *none[] = { NULL }, **operands;
	size_t count;
	int result;

	if (example_arguments)
		usage = g_strchomp(g_strdup_printf("%s\nExample: %s %s", syntax.usage, argv[0],
						   example_arguments));
	poptSetOtherOptionHelp(context, usage ?: syntax.usage);
	result = poptGetNextOpt(context);
	if (result < -1)
		return fail_usage(error, "%s: %s; see \"%s --help\"",
				  poptBadOption(context, POPT_BADOPTION_NOALIAS),
				  poptStrerror(result), argv[0]);

	operands = (char **)poptGetArgs(context) ?: none;
	count = g_strv_length(operands);
	if (count > syntax.max_operands)
		return fail_usage(error, "\"%s\" is not expected here; see \"%s --help\"",
				  operands[syntax.max_operands], argv[0]);
	if (count < syntax.min_operands)
		return fail_usage(error, "an argument is missing; write \"%s %s\"", argv[0],
				  syntax.usage);
	if (session_dir && !*session_dir)
		return fail_usage(error, "--session-dir is empty; name a directory");
	if (operands_ret)
		*operands_ret = g_strdupv(operands);
	return true;
}

struct session_name chosen_session(void)
{
	return (struct session_name){ session_dir ?: DEFAULT_SESSION_DIR,
				      session_name ?: DEFAULT_SESSION_NAME };
}

static struct symbol_choices *load(const struct symbol_arguments *arguments, bool may_download,
				   GError **error)
{
	struct symbol_choices *choices = symbol_choices_load(arguments, may_download, error);

	if (choices)
		choices->no_demangle = no_demangle;
	return choices;
}

struct symbol_choices *load_symbol_choices(bool may_download, GError **error)
{
	return load(&symbol_arguments, may_download, error);
}

struct symbol_choices *load_symbol_search(GError **error)
{
	return load(&(struct symbol_arguments){ .search_path = symbol_arguments.search_path },
		    false, error);
}

struct session_name session_to_read(void)
{
	return (struct session_name){ chosen_session().dir, session_name };
}

bool read_window(struct moment_text since, struct moment_text until, struct window *window,
		 GError **error)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();

	return parse_window(since.text ? since : (struct moment_text){ "--since", since_text },
			    until.text ? until : (struct moment_text){ "--until", until_text }, now,
			    window, error);
}

static void append_option(GString *command, const char *option, const char *value)
{
	g_autofree char *quoted = value ? g_shell_quote(value) : NULL;

	if (value)
		g_string_append_printf(command, " %s %s", option,
				       is_shell_word(value) ? value : quoted);
}

char *report_command_again(bool with_window)
{
	GString *command = g_string_new("xenoprof report");

	append_option(command, "--session-dir", session_dir);
	append_option(command, "--session", session_name);
	append_option(command, "--since", with_window ? since_text : NULL);
	append_option(command, "--until", with_window ? until_text : NULL);
	return g_string_free(command, false);
}

static struct session *open_window(GError **error)
{
	struct window window;

	if (!read_window((struct moment_text){}, (struct moment_text){}, &window, error))
		return NULL;
	return session_open_window(session_to_read(), window, error);
}

struct session *open_chosen_session(struct symbol_choices **choices_ret, GError **error)
{
	struct symbol_choices *choices = *choices_ret = load_symbol_choices(true, error);
	g_autoptr(Session) session = choices ? open_window(error) : NULL;

	if (!session)
		return NULL;
	finder_set_supplier(choices->finder, supply_binary, session);
	return apply_symbol_choices(session, choices, error) ? g_steal_pointer(&session) : NULL;
}

char **split_lists(char *const *lists)
{
	g_autofree char *joined = lists ? g_strjoinv(",", (char **)lists) : NULL;
	char **words;

	if (!joined)
		return NULL;

	/* An empty list is one empty word, which the caller will refuse. */
	words = *joined ? g_strsplit(joined, ",", -1) : g_strdupv((char *[]){ "", NULL });
	for (char **word = words; *word; word++)
		g_strstrip(*word);
	return words;
}

bool parse_number(const char *option, const char *text, double min, double max, double *number_ret,
		  GError **error)
{
	char *end;

	if (!text)
		return true;
	*number_ret = g_ascii_strtod(text, &end);
	if (end == text || *end || !(*number_ret >= min && *number_ret <= max))
		return fail_usage(error, "%s %s is not possible; give a number from %.10g to %.10g",
				  option, text, min, max);
	return true;
}

bool parse_format(const char *text, enum format *format_ret, GError **error)
{
	static const char *const names[] = { "text", "json", "csv" };
	int format = find_name(names, G_N_ELEMENTS(names), text ?: "text");

	*format_ret = format;
	return format >= 0 || fail_usage(error, "no format \"%s\"; choose text, json or csv", text);
}

bool wants_colour(void)
{
	const char *no_colour = g_getenv("NO_COLOR");

	return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
	       g_strcmp0(g_getenv("TERM"), "dumb");
}
