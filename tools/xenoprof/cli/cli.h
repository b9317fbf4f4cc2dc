/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands share.  Each is a function from its arguments to success or an error. */
#ifndef XENOPROF_CLI_CLI_H
#define XENOPROF_CLI_CLI_H

#include <jansson.h>
#include <popt.h>

#include "session/reader.h"
#include "symbols/choices.h"

typedef bool command_fn(const char **argv, GError **error);

/* Weak, because the build for guests lacks the commands that need Xen's libraries. */
__attribute__((weak)) command_fn command_start, command_record, command_stop, command_dump,
	command_status;
__attribute__((weak)) command_fn command_stat, command_list, command_doctor;
__attribute__((weak)) command_fn command_exits, command_top;

__attribute__((weak)) command_fn command_rotate, command_serve, command_recorder, command_clean_up;
command_fn command_agent, command_guest_record;
command_fn command_report, command_script, command_import, command_symbols, command_archive;
command_fn command_export;

/* The build for guests lacks Zydis too, which has no static archive. */
__attribute__((weak)) command_fn command_annotate;
command_fn command_diff;

extern struct poptOption session_options[], symbol_options[], window_options[];

#define SESSION_OPTIONS                                                               \
	{                                                                             \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, session_options, 0, "Session:", NULL \
	}
/* Scripts pass the session options to every command. */
#define IGNORED_SESSION_OPTIONS                                      \
	{                                                            \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, session_options, 0, \
			"Accepted, and not used:", NULL              \
	}
#define SYMBOL_OPTIONS                                                               \
	{                                                                            \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, symbol_options, 0, "Symbols:", NULL \
	}
#define WINDOW_OPTIONS                                                            \
	{                                                                         \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, window_options, 0, "Time:", NULL \
	}
#define LAST_OPTIONS POPT_AUTOHELP POPT_TABLEEND

struct syntax {
	const struct poptOption *options;
	const char *usage; /* What follows the command's name. */
	size_t min_operands, max_operands;
};

/* For --help, if the command has an example. */
extern const char *example_arguments;

/* @operands_ret may be NULL if the command takes no operands. */
bool parse_arguments(const char **argv, struct syntax syntax, char ***operands_ret, GError **error);

/* From --session-dir and --session, or their defaults. */
struct session_name chosen_session(void);

/*
 * Like chosen_session(), but the name is NULL unless the user gave one, so that the reader can fall
 * back to a rotation.
 */
struct session_name session_to_read(void);

/* If @since or @until has no text, the option --since or --until is used. */
bool read_window(struct moment_text since, struct moment_text until, struct window *window_ret,
		 GError **error);

extern struct symbol_arguments symbol_arguments;

struct symbol_choices *load_symbol_choices(bool may_download, GError **error);

/* Loads only the search path, without the files that were named. */
struct symbol_choices *load_symbol_search(GError **error);

/*
 * Opens the session and applies the symbol options.  The caller owns @choices_ret, also on failure.
 */
struct session *open_chosen_session(struct symbol_choices **choices_ret, GError **error);

/* Joins the lists of an option that can be repeated.  NULL stays NULL. */
char **split_lists(char *const *lists);

bool parse_number(const char *option, const char *text, double min, double max, double *number_ret,
		  GError **error);

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

/* An "xenoprof report" command line for the session and the window that this command chose. */
char *report_command_again(bool with_window);

/* A NULL @text means FORMAT_TEXT. */
bool parse_format(const char *text, enum format *format_ret, GError **error);

/* For standard output. */
bool wants_colour(void);

/* A line on standard error, escaped. */
void print_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
void print_earlier_session(const char *name);
void print_warnings(const GPtrArray *warnings);

#endif
