// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording's loop, and its end. */
#include <math.h>
#include <poll.h>
#include <sys/stat.h>

#include "record/recorder_private.h"

#define FLUSH_INTERVAL_NS 750000000 /* With Xen's four wake-ups, at least once a second. */
#define LIVE_FLUSH_INTERVAL_NS 100000000
#define MAX_WAIT_MS 250
#define DUMP_WAIT_MS 20

#define ANSWER_WAIT_S 3

/* A source rests for less than this while a CPU goes offline. */
#define SOURCE_WAIT_NS 2000000000

/* For the last words of a guest that may be paused, or hostile. */
#define AGENT_WAIT_NS 10000000000

static void close_buffers(struct recorder *recorder)
{
	g_clear_pointer(&recorder->feeds.own_agent, own_agent_stop);
	g_clear_pointer(&recorder->watch, symbol_watch_destroy);
	feeds_deinit(&recorder->feeds);
	kernel_code_forget_shared();
	if (recorder->holds_xen)
		profiler_close(recorder->host);
}

static void release_xen(struct recorder *recorder)
{
	close_buffers(recorder);
	recorder->holds_xen = false;
	control_unlisten(recorder->listener);
	recorder->listener = -1;
	g_clear_pointer(&recorder->host, host_close);
}

void recorder_end_session(struct recorder *recorder)
{
	close_buffers(recorder);
	g_clear_pointer(&recorder->stream, stream_destroy);
	g_clear_pointer(&recorder->writer, writer_destroy);
	g_clear_pointer(&recorder->selection, selection_destroy);
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	release_xen(recorder);
	recorder_end_session(recorder);
	g_free(recorder->anew_dir);
	g_array_unref(recorder->clients);
	source_destroy(recorder->source);
	g_free(recorder);
}

static bool collect(struct recorder *recorder, GError **error)
{
	if (!profiler_get_info(recorder->host, &recorder->xen, error))
		return false;
	recorder->feeds.now_ns = elapsed_ns(recorder);
	return feeds_drain(&recorder->feeds, error);
}

bool recorder_await_guests(struct recorder *recorder, double seconds, GError **error)
{
	while (feeds_await_answer(&recorder->feeds) &&
	       elapsed_ns(recorder) < 1e9 * MIN(seconds ?: INFINITY, ANSWER_WAIT_S)) {
		g_usleep(recorder->feeds.has_backlog ? 0 : DUMP_WAIT_MS * 1000);
		if (!collect(recorder, error))
			return false;
	}
	return true;
}

bool recorder_has_caught_up(const struct recorder *recorder, uint64_t look, uint64_t time_ns,
			    uint64_t told_ns)
{
	return symbol_watch_is_done(recorder->watch, look) &&
	       (recorder->feeds.now_ns > time_ns + AGENT_WAIT_NS ||
		(!feeds_await_agent(&recorder->feeds, told_ns) &&
		 !feeds_await_rules(&recorder->feeds, time_ns)));
}

static void watch_source(struct recorder *recorder)
{
	const struct xenoprof2_info *xen = &recorder->xen;
	g_autofree char *trouble = NULL, *warning = NULL;

	if (xen->source != XENOPROF2_SOURCE_NONE || recorder->is_paused)
		recorder->source_seen_ns = elapsed_ns(recorder);
	if (recorder->has_warned_of_source)
		return;
	if (xen->starved_cpus && source_owes_rate(recorder->source))
		trouble = g_strdup_printf("fell far below its rate on %u of %u CPUs",
					  xen->starved_cpus, xen->online_cpus);
	else if (elapsed_ns(recorder) > recorder->source_seen_ns + SOURCE_WAIT_NS)
		trouble = g_strdup("stopped, as it can when a CPU or a domain comes or goes");
	else
		return;

	recorder->has_warned_of_source = true;
	recorder->must_give_way = source_give_way(recorder->source, xen);
	if (recorder->must_give_way)
		recorder->failed_source = recorder->source->name;
	warning = g_strdup_printf("after %.0f s the source %s %s; %s", elapsed_ns(recorder) / 1e9,
				  recorder->source->name, trouble,
				  recorder->must_give_way ? "the next session has another" :
							    "see \"xenoprof doctor\"");
	put_warning(recorder->stream, warning);
}

void recorder_flush(struct recorder *recorder, bool final)
{
	bool has_ticks = event_at(recorder->source->events, 0)->is_clock;

	feeds_put_counts(&recorder->feeds, final);
	put_clock(recorder->stream,
		  (struct flush_clock){ .sampled_ns = sampled_ns(recorder),
					.ticks = has_ticks ? recorder->xen.ticks : 0,
					.time_ns = elapsed_ns(recorder),
					.cpus = recorder->xen.online_cpus });
	stream_flush(recorder->stream);
	recorder->flushed_ns = elapsed_ns(recorder);
	recorder->totals = feeds_totals(&recorder->feeds);
}

static int wait_ms(const struct recorder *recorder)
{
	return recorder->feeds.has_backlog ? 1 :
	       recorder->clients->len	   ? DUMP_WAIT_MS :
					     MAX_WAIT_MS;
}

static bool is_large_enough(const struct recorder *recorder)
{
	struct stat status;

	return recorder->options->max_bytes &&
	       !fstat(writer_draft(recorder->writer)->fd, &status) &&
	       (uint64_t)status.st_size >= recorder->options->max_bytes;
}

/* A session's times all count from its start, so a rotation then begins another. */
static bool clock_was_set(const struct recorder *recorder)
{
	struct clocks now;

	if (!recorder->options->series_number)
		return false;
	now = read_clocks();
	return ABS((now.wall_ns - now.uptime_ns) -
		   (recorder->began.wall_ns - recorder->began.uptime_ns)) > NS_PER_SECOND;
}

static bool keep_collecting(struct recorder *recorder, int stop_fd, double seconds, GError **error)
{
	enum { WAKE, CONTROL, STOP };
	struct pollfd fds[] = {
		[WAKE] = { .fd = profiler_wake_fd(recorder->host), .events = POLLIN },
		[CONTROL] = { .fd = recorder->listener, .events = POLLIN },
		[STOP] = { .fd = stop_fd, .events = POLLIN },
	};

	for (;;) {
		double left_ms;

		if (!collect(recorder, error) ||
		    (recorder->writer && !writer_check(recorder->writer, error)) ||
		    !serve_clients(recorder, error))
			return false;
		if (elapsed_ns(recorder) - recorder->flushed_ns >=
		    (recorder->writer ? FLUSH_INTERVAL_NS : LIVE_FLUSH_INTERVAL_NS))
			recorder_flush(recorder, false);

		left_ms = seconds ? seconds * 1e3 - elapsed_ns(recorder) / 1e6 : MAX_WAIT_MS;
		if (left_ms <= 0 || is_large_enough(recorder) || clock_was_set(recorder))
			return true;
		watch_source(recorder);
		if (recorder->must_give_way)
			return true;

		if (poll(fds, G_N_ELEMENTS(fds), MIN(left_ms + 1, wait_ms(recorder))) <= 0)
			continue;
		if (fds[WAKE].revents)
			profiler_acknowledge(recorder->host);
		if (fds[CONTROL].revents)
			accept_client(recorder);

		/* Before the next drain, which is long if the collector is behind. */
		if (recorder->stop_requested || fds[STOP].revents)
			return true;
	}
}

static bool complete(struct recorder *recorder, GError **error)
{
	uint64_t look = symbol_watch_request(recorder->watch);
	struct xenoprof2_terms terms = recorder->feeds.terms;
	struct xenoprof2_info at_stop;

	if (!collect(recorder, error))
		return false;
	recorder_flush(recorder, false);

	at_stop = recorder->xen;
	terms.flags |= XENOPROF2_TERMS_STOPPED;
	feeds_offer(&recorder->feeds, &terms);
	while (!recorder_has_caught_up(recorder, look, at_stop.now - recorder->feeds.epoch_ns,
				       TIME_FOREVER)) {
		accept_latecomers(recorder);
		g_usleep(recorder->feeds.has_backlog ? 0 : DUMP_WAIT_MS * 1000);
		if (!collect(recorder, error))
			return false;
	}
	recorder->xen = at_stop;

	recorder_flush(recorder, true);
	g_clear_pointer(&recorder->watch, symbol_watch_destroy);
	put_end(recorder->stream);
	return writer_sync(recorder->writer, error);
}

/* Returns whether to go on in a new session, for the @seconds that are then left. */
static bool run_session(struct recorder *recorder, int stop_fd, double *seconds, GError **failure)
{
	keep_collecting(recorder, stop_fd, *seconds, failure);
	profiler_stop(recorder->host);
	if (*failure || !recorder->writer || !complete(recorder, failure) ||
	    !recorder->must_give_way || recorder->options->ends_with_source ||
	    recorder->stop_requested ||
	    poll(&(struct pollfd){ .fd = stop_fd, .events = POLLIN }, 1, 0) > 0)
		return false;
	answer_all(recorder, NULL);
	if (!*seconds)
		return true;
	*seconds -= elapsed_ns(recorder) / 1e9;
	return *seconds > 0;
}

bool recorder_run(struct recorder *recorder, int stop_fd, double seconds, GError **error)
{
	GError *failure = NULL;

	while (run_session(recorder, stop_fd, &seconds, &failure) &&
	       recorder_begin_anew(recorder, &failure))
		continue;
	if (failure && recorder->writer && recorder->watch)
		recorder_flush(recorder, true);
	accept_latecomers(recorder);
	if (failure && !recorder->stop_requested && recorder->options->is_in_background)
		control_leave_failure(failure);

	/* Xen first, so that a client may start anew as soon as it has its answer. */
	release_xen(recorder);
	answer_all(recorder, failure);

	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

bool recorder_was_told_to_stop(const struct recorder *recorder)
{
	return recorder->stop_requested;
}

bool recorder_changed_source(const struct recorder *recorder)
{
	return recorder->failed_source;
}
