// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/child.h"
#include "recorder/meter.h"
#include "report/stat_view.h"
#include "subscriber/subscriber.h"

#define MIN_INTERVAL_MS 10
#define MAX_INTERVAL_MS 1e9

static char **event_lists, **domain_lists, *interval_text, *format_text;

static const struct poptOption options[] = {
	{ "event", 'e', POPT_ARG_ARGV, &event_lists, 0, "what to count; see \"xenoprof list\"",
	  "EVENT,..." },
	{ "domain", 0, POPT_ARG_ARGV, &domain_lists, 0,
	  "show only these domains, each a name, an id or a UUID", "DOMAIN,..." },
	{ "interval", 'I', POPT_ARG_STRING, &interval_text, 0,
	  "print the counts of each such interval", "MILLISECONDS" },
	{ "format", 0, POPT_ARG_STRING, &format_text, 0, "text, json or csv", "FORMAT" },
	DURATION_OPTIONS,
	IGNORED_SESSION_OPTIONS,
	LAST_OPTIONS
};

struct run {
	struct subscriber *subscriber;
	char *warning; /* From the last reading. */
	enum format format;
	int signals;
	int64_t duration_us, interval_us; /* Each may be 0. */
	bool has_printed;
};

static bool print_reading(struct run *run, GError **error)
{
	struct received_reading *received = subscriber_read(run->subscriber, error);
	const struct reading *reading;

	if (!received)
		return false;
	reading = &received->reading;
	if (run->format == FORMAT_JSON)
		write_stat_json(stdout, reading);
	else if (run->format == FORMAT_CSV)
		write_stat_csv(stdout, reading, !run->has_printed);
	else if (run->interval_us)
		write_stat_interval(stdout, reading, !run->has_printed);
	else
		write_stat_text(stdout, reading);
	run->has_printed = true;
	g_free(run->warning);
	run->warning = g_steal_pointer(&received->warning);
	received_reading_free(received);
	return !fflush(stdout) || fail_file(error, "write", "the output");
}

static bool count(struct run *run, GError **error)
{
	enum wait_result result = GOT_NOTHING;
	struct packet packet;
	int64_t start = g_get_monotonic_time();
	int64_t end = run->duration_us ?: INT64_MAX, next = run->interval_us ?: INT64_MAX;

	while (result != GOT_FAILURE) {
		int64_t now = g_get_monotonic_time() - start;

		if (now >= end || result == GOT_STOP)
			return print_reading(run, error);
		if (now >= next) {
			next = now - now % run->interval_us + run->interval_us;
			if (!print_reading(run, error))
				return false;
		} else {
			result = connection_wait(run->subscriber->connection, run->signals,
						 MIN((MIN(end, next) - now) / 1000 + 1, INT_MAX),
						 &packet, error);
		}
	}
	return false;
}

bool command_stat(const char **argv, GError **error)
{
	const struct syntax syntax = { options, DURATION_USAGE, 0, SIZE_MAX };
	g_auto(GStrv) command = NULL, domains = NULL;
	struct request request = { "stat", "auto", REQUEST_ONLY_COUNTS, .rate = 1 };
	g_autoptr(Subscriber) subscriber = NULL;
	double seconds = 0, interval_ms = 0;
	auto_fd int signals = -1;
	struct run run = {};
	pid_t child = 0;

	if (!parse_arguments(argv, syntax, &command, error) ||
	    !read_duration(command, &seconds, error) ||
	    !parse_format(format_text, &run.format, error) ||
	    !parse_number("--interval", interval_text, MIN_INTERVAL_MS, MAX_INTERVAL_MS,
			  &interval_ms, error))
		return false;

	run.duration_us = seconds * G_USEC_PER_SEC;
	run.interval_us = interval_ms * 1000;
	run.signals = signals = catch_signals();
	request.events = event_lists;
	request.domains = domains = split_lists(domain_lists);
	run.subscriber = subscriber = subscribe(NULL, &request, NULL, NULL, signals, error);
	if (!subscriber || (*command && !spawn_child(command, signals, &child, error)))
		return false;
	if (!child && !seconds)
		print_message("press Ctrl-C to stop");

	if (!count(&run, error))
		return false;
	if (child)
		reap_child(*command, child);
	if (run.warning)
		print_message("warning: %s", run.warning);
	g_free(run.warning);
	return true;
}
