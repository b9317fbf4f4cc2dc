// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/child.h"
#include "exits/tracer.h"
#include "host/trace_buffers.h"
#include "subscriber/connection.h"
#include "util/file.h"
#include "util/text.h"

static char **domain_lists, *vcpu_text, *sort_text, *format_text, *buffer_text;
static char *input, *mhz_text, *extension_text;
static int per_vcpu;

static const struct poptOption options[] = {
	{ "domain", 0, POPT_ARG_ARGV, &domain_lists, 0,
	  "show only these domains, each a name, an id or a UUID", "DOMAIN,..." },
	{ "per-vcpu", 0, POPT_ARG_NONE, &per_vcpu, 0, "a table for each vCPU", NULL },
	{ "vcpu", 0, POPT_ARG_STRING, &vcpu_text, 0, "show only this vCPU of each domain", "N" },
	{ "sort", 0, POPT_ARG_STRING, &sort_text, 0, "by count, time or mean (count)", "KEY" },
	{ "format", 0, POPT_ARG_STRING, &format_text, 0, "text, json or csv", "FORMAT" },
	{ "buffer-size", 0, POPT_ARG_STRING, &buffer_text, 0,
	  "the size of each CPU's trace buffer, if Xen has none yet (1024)", "KIB" },
	{ "input", 'i', POPT_ARG_STRING, &input, 0,
	  "read a file that xentrace wrote, and not this host; - is standard input", "FILE" },
	{ "tsc-mhz", 0, POPT_ARG_STRING, &mhz_text, 0,
	  "the traced host's cpu_mhz, which a trace file does not record", "MHZ" },
	{ "extension", 0, POPT_ARG_STRING, &extension_text, 0,
	  "name exits as svm or vmx does (whichever fits them)", "NAME" },
	DURATION_OPTIONS,
	IGNORED_SESSION_OPTIONS,
	LAST_OPTIONS
};

static bool read_options(struct summary_options *settings, GError **error)
{
	static const char *const orders[NR_EXIT_ORDERS] = { "count", "time", "mean" };
	int order = find_name(orders, NR_EXIT_ORDERS, sort_text ?: "count");
	int extension = extension_text ? find_name(extension_names, NR_EXTENSIONS, extension_text) :
					 EXTENSION_UNKNOWN;
	double vcpu = UNKNOWN_ID;

	if (order < 0)
		return fail_usage(error, "cannot sort by \"%s\"; choose count, time or mean",
				  sort_text);
	if (extension < 0)
		return fail_usage(error, "no extension \"%s\"; choose svm or vmx", extension_text);
	if (!parse_number("--vcpu", vcpu_text, 0, UINT16_MAX, &vcpu, error) ||
	    !parse_number("--tsc-mhz", mhz_text, 1, 100000, &settings->tsc_mhz, error))
		return false;

	settings->order = order;
	settings->extension = extension;
	settings->vcpu = vcpu;
	settings->per_vcpu = per_vcpu;
	return true;
}

static bool trace_host(struct trace *trace, GPtrArray *known, struct summary_options *settings,
		       char *const *command, double seconds, GError **error)
{
	g_autoptr(Connection) guard = NULL;
	g_autoptr(Tracer) tracer = NULL;
	auto_fd int signals = -1;
	pid_t child = 0;
	double kib = 0;

	if (!parse_number("--buffer-size", buffer_text, TRACE_PAGE_KIB,
			  MAX_TRACE_PAGES * TRACE_PAGE_KIB, &kib, error))
		return false;
	signals = catch_signals();
	if (!(guard = connection_open_guard(error)))
		return false;
	tracer = tracer_start(trace, known, settings, kib / TRACE_PAGE_KIB, error);
	if (!tracer || (*command && !spawn_child(command, signals, &child, error)))
		return false;
	if (!child && !seconds)
		print_message("press Ctrl-C to stop");

	if (!tracer_run(tracer, signals, seconds, error))
		return false;
	if (child)
		reap_child(*command, child);
	return true;
}

bool command_exits(const char **argv, GError **error)
{
	const struct syntax syntax = {
		options, "[OPTION...] [--duration SECONDS | --input FILE | -- COMMAND...]", 0,
		SIZE_MAX
	};
	g_autoptr(GPtrArray) known = domain_list_create();
	g_auto(GStrv) command = NULL, domains = NULL;
	g_autoptr(Trace) trace = trace_create();
	g_autoptr(Summary) summary = NULL;
	struct summary_options settings = {};
	enum format format;
	double seconds;

	if (!parse_arguments(argv, syntax, &command, error) ||
	    !parse_format(format_text, &format, error) || !read_options(&settings, error))
		return false;
	if (*command && g_file_test(*command, G_FILE_TEST_IS_REGULAR) &&
	    !g_file_test(*command, G_FILE_TEST_IS_EXECUTABLE))
		return fail_usage(error, "%s is not a program; to read a trace, write --input %s",
				  *command, *command);
	if (!read_duration(command, &seconds, error))
		return false;
	if (input && (*command || seconds || buffer_text))
		return fail_usage(
			error,
			"--input reads a finished trace; leave out --duration, --buffer-size and the command");

	settings.domains = domains = split_lists(domain_lists);
	if (!(input ? trace_read_file(trace, input, error) :
		      trace_host(trace, known, &settings, command, seconds, error)) ||
	    !(summary = summary_create(trace, known, &settings, error)))
		return false;

	if (format == FORMAT_JSON)
		write_exits_json(stdout, summary);
	else if (format == FORMAT_CSV)
		write_exits_csv(stdout, summary);
	else
		write_exits_text(stdout, summary, wants_colour());
	print_warnings(trace->warnings);
	return true;
}
