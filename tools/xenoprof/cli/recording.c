// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/recording.h"

#include "backend/backends.h"
#include "events/spec.h"

#define DEFAULT_DEPTH 128
#define DEFAULT_STACK_BYTES 8192

static char *rate_text, *source_name, *buffer_text, *period_text, **passive_lists, **event_lists;
static char *depth_text, *stack_bytes_text, **active_lists, **inspected_lists;
static int call_graph, wake_delays, no_waits;
static char **passive, **active, **inspected; /* The options' lists, split at commas. */

struct poptOption recording_options[] = {
	{ "frequency", 'F', POPT_ARG_STRING, &rate_text, 0,
	  "samples a second on each CPU (" G_STRINGIFY(DEFAULT_RATE) "; for rotate, " G_STRINGIFY(
		  BACKGROUND_RATE) ")",
	  "HZ" },
	{ "event", 'e', POPT_ARG_ARGV, &event_lists, 0,
	  "what to sample on; see \"xenoprof list\" (cycles, or else time)", "EVENT,..." },
	{ "count", 'c', POPT_ARG_STRING, &period_text, 0,
	  "sample once in this many events, and not by -F", "PERIOD" },
	{ "source", 0, POPT_ARG_STRING, &source_name, 0,
	  "auto, counters, nmi-timer, timer, classic or poll", "SOURCE" },
	{ "passive", 0, POPT_ARG_ARGV, &passive_lists, 0,
	  "profile only these domains, each a name, an id or a UUID", "DOMAIN,..." },
	{ "active", 0, POPT_ARG_ARGV, &active_lists, 0,
	  "invite these guests to report their processes", "DOMAIN,..." },
	{ "inspect", 0, POPT_ARG_ARGV, &inspected_lists, 0,
	  "read these guests' processes and programs from their memory", "DOMAIN,..." },
	{ "call-graph", 'g', POPT_ARG_NONE, &call_graph, 0, "record each sample's stack", NULL },
	{ "depth", 0, POPT_ARG_STRING, &depth_text, 0,
	  "as -g, and keep this many frames (" G_STRINGIFY(DEFAULT_DEPTH) ")", "FRAMES" },
	{ "stack-bytes", 0, POPT_ARG_STRING, &stack_bytes_text, 0,
	  "as -g, and read this much of each user-space stack (" G_STRINGIFY(
		  DEFAULT_STACK_BYTES) ")",
	  "BYTES" },
	{ "wake-delays", 0, POPT_ARG_NONE, &wake_delays, 0,
	  "measure each vCPU's delay from wake-up to running, for \"report --waits\"", NULL },
	{ "no-waits", 0, POPT_ARG_NONE, &no_waits, 0,
	  "leave out how long vCPUs waited and were blocked", NULL },
	{ "buffer-size", 0, POPT_ARG_STRING, &buffer_text, 0,
	  "the size of each vCPU's ring (chosen by the rate)", "KIB" },
	{ "no-guest-memory", 0, POPT_ARG_NONE, &symbol_arguments.no_guest_memory, 0,
	  "do not read guests' symbols from their memory", NULL },
	POPT_TABLEEND
};

static bool read_stack_options(struct request *request, GError **error)
{
	double depth = DEFAULT_DEPTH, bytes = DEFAULT_STACK_BYTES;

	if (!parse_number("--depth", depth_text, 1, MAX_STACK_DEPTH, &depth, error) ||
	    !parse_number("--stack-bytes", stack_bytes_text, 0, XENOPROF2_MAX_STACK_BYTES, &bytes,
			  error))
		return false;
	request->stack_depth = call_graph || depth_text || stack_bytes_text ? depth : 0;
	request->stack_bytes = (uint32_t)bytes & ~7U;
	return true;
}

bool read_request(struct request *request, GError **error)
{
	const int page_kib = XENOPROF2_PAGE_SIZE / 1024;
	double rate = request->rate ?: DEFAULT_RATE, kib = 0, period = 0;

	if (!parse_number("-F", rate_text, XENOPROF2_MIN_RATE, XENOPROF2_MAX_RATE, &rate, error) ||
	    !parse_number("--buffer-size", buffer_text, page_kib,
			  XENOPROF2_MAX_RING_PAGES * page_kib, &kib, error) ||
	    !parse_number("-c", period_text, 0, XENOPROF2_MAX_PERIOD, &period, error) ||
	    (period_text && !check_period("-c", period, error)) ||
	    !read_stack_options(request, error))
		return false;

	if (inspected_lists && symbol_arguments.no_guest_memory)
		return fail_usage(error, "--inspect contradicts --no-guest-memory; leave one out");
	if (wake_delays && no_waits)
		return fail_usage(error, "--wake-delays contradicts --no-waits; leave one out");

	request->source = source_name ?: "auto";
	request->flags |= wake_delays ? REQUEST_WAKE_DELAYS : no_waits ? REQUEST_NO_WAITS : 0;
	request->rate = rate;
	request->events = event_lists;
	request->period = period;
	request->ring_bytes = kib * 1024;
	request->domains = passive = passive ?: split_lists(passive_lists);
	request->active = active = active ?: split_lists(active_lists);
	request->inspected = inspected = inspected ?: split_lists(inspected_lists);
	request->symbols = symbol_arguments;
	return check_source_name(request->source, error);
}

bool name_as_given(void *session, G_GNUC_UNUSED struct session_info *info,
		   struct session_name *name_ret, G_GNUC_UNUSED GError **error)
{
	*name_ret = *(struct session_name *)session;
	return true;
}

char *describe_source(const json_t *status)
{
	const json_t *events = json_object_get(status, "events");
	GString *text = g_string_new(text_of(status, "source") ?: "the meter");

	if (text_of(status, "device"))
		g_string_append_printf(text, " (%s)", text_of(status, "device"));
	for (size_t i = 0; i < json_array_size(events); i++) {
		const char *name = json_string_value(json_array_get(events, i));

		if (strcmp(name, CLOCK_EVENT))
			g_string_append_printf(text, "%s %s", i ? "," : " for", name);
	}
	if (number_of(status, "rate"))
		g_string_append_printf(text, " at %lld Hz", number_of(status, "rate"));
	g_string_append_printf(text, " on %lld CPUs", number_of(status, "cpus"));
	return g_string_free(text, false);
}

void print_totals(const json_t *status)
{
	print_message("%lld samples in %.1f s, %lld lost, in %s", number_of(status, "samples"),
		      json_number_value(json_object_get(status, "seconds")),
		      number_of(status, "lost"), text_of(status, "file"));
}

void print_status_warnings(const json_t *status)
{
	const json_t *warnings = json_object_get(status, "warnings");

	for (size_t i = 0; i < json_array_size(warnings); i++)
		print_message("warning: %s", json_string_value(json_array_get(warnings, i)));
}

void announce_sampling(G_GNUC_UNUSED void *context, const json_t *status)
{
	g_autofree char *source = describe_source(status);
	bool is_paused = json_is_true(json_object_get(status, "paused"));

	print_status_warnings(status);
	print_earlier_session(text_of(status, "earlier_session"));
	print_message("%s from %s", is_paused ? "ready to sample" : "sampling", source);
}
