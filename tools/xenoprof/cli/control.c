// SPDX-License-Identifier: GPL-2.0-or-later
/* stop, dump and status: one request each to the recorder. */
#include "subscriber/control.h"

#include "cli/progress_display.h"
#include "cli/recording.h"
#include "util/text.h"

static char *format;

/* A host has at most one recording by "start", so the session options are accepted but ignored. */
static const struct poptOption plain_options[] = { IGNORED_SESSION_OPTIONS, LAST_OPTIONS };
static const struct poptOption status_options[] = { { "format", 0, POPT_ARG_STRING, &format, 0,
						      "text or json", "FORMAT" },
						    IGNORED_SESSION_OPTIONS,
						    LAST_OPTIONS };

static json_t *ask(const char **argv, enum packet_type type, GError **error)
{
	const struct syntax syntax = { type == PACKET_STATUS ? status_options : plain_options,
				       "[OPTION...]", 0, 0 };

	if (!parse_arguments(argv, syntax, NULL, error))
		return NULL;
	if (format && g_ascii_strcasecmp(format, "text") && g_ascii_strcasecmp(format, "json")) {
		set_error(error, ERROR_USAGE, "no format \"%s\"; choose text or json", format);
		return NULL;
	}
	return control_ask(type, type == PACKET_STOP ? "start" : "", error);
}

static bool fail_on_none(const json_t *status, GError **error)
{
	const json_t *other = json_array_get(json_object_get(status, "subscribers"), 0);

	if (!other)
		return fail(error, "no recording is running; begin one with \"xenoprof start\"");
	return fail(
		error,
		"no recording by \"xenoprof start\" is running; end \"%s\" with \"kill %lld\", if you meant that",
		text_of(other, "command"), number_of(other, "pid"));
}

static bool write_out(const char **argv, enum packet_type type, GError **error)
{
	json_auto_t *status = NULL;

	start_progress_display(true);
	if (!(status = ask(argv, type, error)))
		return false;
	if (!is_of_recording(status))
		return check_not_dead(status, "start", error) && fail_on_none(status, error);
	print_totals(status);
	return true;
}

bool command_stop(const char **argv, GError **error)
{
	return write_out(argv, PACKET_STOP, error);
}

bool command_dump(const char **argv, GError **error)
{
	return write_out(argv, PACKET_DUMP, error);
}

static void print_line(const char *title, const char *text)
{
	g_autofree char *safe = escape_for_terminal(text);

	printf("%-10s %s\n", title, safe);
}

static void print_recording(const json_t *status)
{
	g_autofree char *source = describe_source(status);

	printf("Recording: %s %.1f s, as process %lld (%s)\n",
	       json_is_true(json_object_get(status, "paused")) ? "paused after" : "running for",
	       json_number_value(json_object_get(status, "seconds")), number_of(status, "pid"),
	       text_of(status, "command"));
	print_line("Session:", text_of(status, "file"));
	print_line("Source:", source);
	printf("Samples:   %lld stored, %lld lost, %lld filtered\n", number_of(status, "samples"),
	       number_of(status, "lost"), number_of(status, "filtered"));
	printf("Buffers:   %lld KiB in Xen\n", number_of(status, "xen_memory") / 1024);
}

static void print_status(const json_t *status)
{
	const json_t *all = json_object_get(status, "subscribers"),
		     *died = json_object_get(status, "died");

	if (is_of_recording(status))
		print_recording(status);
	else
		puts("Recording: none");

	for (size_t i = 0; i < json_array_size(all); i++) {
		const json_t *other = json_array_get(all, i);
		g_autofree char *source = describe_source(other);
		g_autofree char *text =
			g_strdup_printf("%s, as process %lld, from %s", text_of(other, "command"),
					number_of(other, "pid"), source);

		if (number_of(other, "pid") != number_of(status, "pid"))
			print_line("Also:", text);
	}
	for (size_t i = 0; i < json_array_size(died); i++) {
		g_autofree char *text = describe_death(json_array_get(died, i));

		print_line("Died:", text);
	}
	print_status_warnings(status);
}

/* A recording that failed in the background has no other way to report its error. */
static bool check_no_failure(const json_t *status, GError **error)
{
	const json_t *died = json_object_get(status, "died");

	for (size_t i = 0; !is_of_recording(status) && i < json_array_size(died); i++)
		if (text_of(json_array_get(died, i), "error"))
			return check_not_dead(status, text_of(json_array_get(died, i), "command"),
					      error);
	return true;
}

bool command_status(const char **argv, GError **error)
{
	json_auto_t *status = ask(argv, PACKET_STATUS, error);

	if (!status || !check_no_failure(status, error))
		return false;
	if (format && !g_ascii_strcasecmp(format, "json")) {
		json_dumpf(status, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
		putchar('\n');
	} else {
		print_status(status);
	}
	return true;
}
