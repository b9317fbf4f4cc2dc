// SPDX-License-Identifier: GPL-2.0-or-later
/* stop, dump and status: one request each to the collector. */
#include "record/control.h"

#include "cli/recording.h"
#include "host/host.h"
#include "util/text.h"
#include "cli/patience.h"

static char *format;

/* A host has one recording, so the session's options are accepted and not needed. */
static const struct poptOption plain_options[] = { IGNORED_SESSION_OPTIONS, LAST_OPTIONS };
static const struct poptOption status_options[] = { { "format", 0, POPT_ARG_STRING, &format, 0,
						      "text or json", "FORMAT" },
						    IGNORED_SESSION_OPTIONS,
						    LAST_OPTIONS };

static bool ask(const char **argv, enum request request, json_t **status_ret, GError **error)
{
	const struct syntax syntax = { request == REQUEST_STATUS ? status_options : plain_options,
				       "[OPTION...]", 0, 0 };

	if (!parse_arguments(argv, syntax, NULL, error))
		return false;
	if (format && g_ascii_strcasecmp(format, "text") && g_ascii_strcasecmp(format, "json"))
		return fail_usage(error, "no format \"%s\"; choose text or json", format);
	return host_check_root(error) && control_ask(request, status_ret, error);
}

static bool write_out(const char **argv, enum request request, GError **error)
{
	json_auto_t *status = NULL;

	attend_to_user(true);
	if (!ask(argv, request, &status, error))
		return false;
	if (!status)
		return fail(error, "no recording is running; begin one with \"xenoprof start\"");
	print_totals(status);
	return true;
}

bool command_stop(const char **argv, GError **error)
{
	return write_out(argv, REQUEST_STOP, error);
}

bool command_dump(const char **argv, GError **error)
{
	return write_out(argv, REQUEST_DUMP, error);
}

static void print_status(json_t *status)
{
	json_int_t pid = 0, samples = 0, lost = 0, filtered = 0, memory = 0;
	g_autofree char *source = describe_source(status), *safe_file = NULL;
	const char *file = "";
	double seconds = 0;

	json_unpack(status, "{sI ss sF sI sI sI sI}", "pid", &pid, "file", &file, "seconds",
		    &seconds, "samples", &samples, "lost", &lost, "filtered", &filtered,
		    "xen_memory", &memory);
	safe_file = escape_for_terminal(file);
	printf("Recording: %s %.1f s, as process %lld\n",
	       json_is_true(json_object_get(status, "paused")) ? "paused after" : "running for",
	       seconds, pid);
	printf("Session:   %s\n", safe_file);
	printf("Source:    %s\n", source);
	printf("Samples:   %lld stored, %lld lost, %lld filtered\n", samples, lost, filtered);
	printf("Buffers:   %lld KiB in Xen\n", memory / 1024);
}

bool command_status(const char **argv, GError **error)
{
	json_auto_t *status = NULL;

	if (!ask(argv, REQUEST_STATUS, &status, error))
		return false;

	if (format && !g_ascii_strcasecmp(format, "json")) {
		status = status ?: json_pack("{sb}", "running", false);
		json_dumpf(status, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
		putchar('\n');
	} else if (status) {
		print_status(status);
		print_status_warnings(status);
	} else {
		puts("Recording: none");
	}
	return true;
}
