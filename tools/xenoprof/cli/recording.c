// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/recording.h"

#include "cli/child.h"
#include "util/file.h"

#define DEFAULT_DEPTH 128
#define DEFAULT_STACK_BYTES 8192

static char *rate_text, *source_name, *buffer_text, *period_text, **passive_lists, **event_lists;
static char *depth_text, *stack_bytes_text, **active_lists;
static int no_guest_memory, call_graph, paused;

struct poptOption recording_options[] = {
	{ "frequency", 'F', POPT_ARG_STRING, &rate_text, 0,
	  "samples a second on each CPU (" G_STRINGIFY(DEFAULT_RATE) ")", "HZ" },
	{ "event", 'e', POPT_ARG_ARGV, &event_lists, 0,
	  "what to sample on; see \"xenoprof list\" (cycles, or else time)", "EVENT,..." },
	{ "count", 'c', POPT_ARG_STRING, &period_text, 0,
	  "sample once in this many events, and not by -F", "PERIOD" },
	{ "source", 0, POPT_ARG_STRING, &source_name, 0,
	  "auto, counters, nmi-timer, timer, classic or poll", "SOURCE" },
	{ "passive", 0, POPT_ARG_ARGV, &passive_lists, 0,
	  "profile only these domains, each a name, an id or a UUID", "DOMAIN,..." },
	{ "active", 0, POPT_ARG_ARGV, &active_lists, 0,
	  "invite these guests to tell of their processes", "DOMAIN,..." },
	{ "call-graph", 'g', POPT_ARG_NONE, &call_graph, 0, "record each sample's stack", NULL },
	{ "depth", 0, POPT_ARG_STRING, &depth_text, 0,
	  "as -g, and keep this many frames (" G_STRINGIFY(DEFAULT_DEPTH) ")", "FRAMES" },
	{ "stack-bytes", 0, POPT_ARG_STRING, &stack_bytes_text, 0,
	  "as -g, and look at this much of a user's stack (" G_STRINGIFY(DEFAULT_STACK_BYTES) ")",
	  "BYTES" },
	{ "buffer-size", 0, POPT_ARG_STRING, &buffer_text, 0,
	  "the size of each vCPU's ring (a second's worth)", "KIB" },
	{ "no-guest-memory", 0, POPT_ARG_NONE, &no_guest_memory, 0,
	  "do not read guests' symbols from their memory", NULL },
	/* For opcontrol, which alone can resume. */
	{ "paused", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &paused, 0, NULL, NULL },
	POPT_TABLEEND
};

static bool read_stack_options(struct recorder_options *options, GError **error)
{
	double depth = DEFAULT_DEPTH, bytes = DEFAULT_STACK_BYTES;

	if (!parse_number("--depth", depth_text, 1, MAX_STACK_DEPTH, &depth, error) ||
	    !parse_number("--stack-bytes", stack_bytes_text, 0, XENOPROF2_MAX_STACK_BYTES, &bytes,
			  error))
		return false;
	options->stack_depth = call_graph || depth_text || stack_bytes_text ? depth : 0;
	options->stack_bytes = (uint32_t)bytes & ~7U;
	return true;
}

static bool read_options(struct recorder_options *options, GError **error)
{
	const int page_kib = XENOPROF2_PAGE_SIZE / 1024;
	double rate = DEFAULT_RATE, kib = 0, period = 0;

	if (!parse_number("-F", rate_text, XENOPROF2_MIN_RATE, XENOPROF2_MAX_RATE, &rate, error) ||
	    !parse_number("--buffer-size", buffer_text, page_kib,
			  XENOPROF2_MAX_RING_PAGES * page_kib, &kib, error) ||
	    !parse_number("-c", period_text, 0, XENOPROF2_MAX_PERIOD, &period, error) ||
	    (period_text && !check_period("-c", period, error)) ||
	    !read_stack_options(options, error))
		return false;

	options->begins_paused = paused;
	options->source = (struct source_options){ source_name ?: "auto", rate, event_lists, period,
						   options->stack_depth };
	options->domains = split_lists(passive_lists);
	options->active = split_lists(active_lists);
	for (options->ring_pages = !!kib; options->ring_pages * page_kib < kib;)
		options->ring_pages *= 2;
	return check_source_name(options->source.wanted, error);
}

static const char *text_of(const json_t *status, const char *name)
{
	return json_string_value(json_object_get(status, name));
}

static json_int_t number_of(const json_t *status, const char *name)
{
	return json_integer_value(json_object_get(status, name));
}

char *describe_source(const json_t *status)
{
	const json_t *events = json_object_get(status, "events");
	GString *text = g_string_new(text_of(status, "source"));

	if (text_of(status, "device"))
		g_string_append_printf(text, " (%s)", text_of(status, "device"));
	for (size_t i = 0; g_str_has_prefix(text->str, "counters") && i < json_array_size(events);
	     i++)
		g_string_append_printf(text, "%s %s", i ? "," : " for",
				       json_string_value(json_array_get(events, i)));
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

static void announce(const struct recorder *recorder)
{
	json_auto_t *status = recorder_status(recorder);
	g_autofree char *source = describe_source(status);

	print_status_warnings(status);
	print_earlier_session(text_of(status, "earlier_session"));
	print_message("%s from %s", paused ? "ready to sample" : "sampling", source);
}

bool check_recording_options(GError **error)
{
	struct recorder_options options = {};
	bool is_good = read_options(&options, error);

	g_strfreev(options.domains);
	g_strfreev(options.active);
	return is_good;
}

struct recording *recording_start(double seconds, GError **error)
{
	return recording_start_as(&(struct recorder_options){ .session = chosen_session() },
				  seconds, error);
}

struct recording *recording_start_as(const struct recorder_options *preset, double seconds,
				     GError **error)
{
	g_autoptr(Recording) recording = g_new0(struct recording, 1);

	recording->signals = -1;
	recording->options = *preset;
	if (!read_options(&recording->options, error) ||
	    !(recording->symbols = load_symbol_choices(false, error)))
		return NULL;

	recording->symbols->no_guest_memory = no_guest_memory;
	recording->options.symbols = recording->symbols;
	recording->signals = catch_signals();
	recording->recorder = recorder_start(&recording->options, error);
	if (!recording->recorder || !recorder_await_guests(recording->recorder, seconds, error))
		return NULL;
	announce(recording->recorder);
	return g_steal_pointer(&recording);
}

struct recording *recording_start_live(struct sink *sink, GError **error)
{
	if (!call_graph && !depth_text && !stack_bytes_text)
		return recording_start_as(&(struct recorder_options){ .live = sink }, 0, error);
	set_error(error, ERROR_USAGE, "top shows no stacks; take them with \"xenoprof record -g\"");
	return NULL;
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	recorder_destroy(recording->recorder);
	symbol_choices_destroy(recording->symbols);
	g_strfreev(recording->options.domains);
	g_strfreev(recording->options.active);
	close_fd(&recording->signals);
	g_free(recording);
}
