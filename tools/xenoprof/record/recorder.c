// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recorder.h"

#include <math.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "agent/driver.h"
#include "record/claim.h"
#include "record/control.h"
#include "record/feeds.h"
#include "record/own_agent.h"
#include "util/text.h"

#define FLUSH_INTERVAL_NS 750000000 /* With Xen's four wake-ups, at least once a second. */
#define LIVE_FLUSH_INTERVAL_NS 100000000
#define MAX_WAIT_MS 250
#define DUMP_WAIT_MS 20

#define ANSWER_WAIT_S 3
#define AGENT_WAIT_NS \
	10000000000 /* For the last words of a guest that may be paused, or hostile. */

#define KERNEL_STACK_BYTES 16384
#define TYPICAL_KERNEL_STACK 1024

struct client {
	int fd;
	enum request request;
	uint64_t look; /* At the symbols, which a dump waits for. */
	uint64_t asked_ns;
};

struct recorder {
	const struct recorder_options *options;
	struct host *host;
	bool holds_xen;
	struct xenoprof2_info xen;
	struct source *source;
	unsigned int flushes_without_source;

	struct selection *selection;
	struct writer *writer; /* NULL if the records go to a live sink. */
	struct stream *stream;
	struct symbol_watch *watch;
	struct own_agent *agent;
	struct feeds feeds;
	uint64_t flushed_ns;
	struct totals totals;
	bool is_paused;
	uint64_t paused_at_ns, paused_ns; /* The latter is of the pauses that have ended. */

	int listener;
	GArray *clients;
	bool stop_requested;
};

static bool claim_xen(struct recorder *recorder, GError **error)
{
	recorder->holds_xen = claim_profiler(recorder->host, error);
	if (!recorder->holds_xen)
		return false;
	recorder->listener = control_listen(error);
	return recorder->listener >= 0;
}

/* A second's worth of samples, if that leaves half of Xen's allowance for later domains. */
static uint32_t choose_ring_pages(const struct recorder *recorder, const GPtrArray *domains)
{
	const struct recorder_options *options = recorder->options;
	uint64_t bytes =
		source_expected_rate(recorder->source) *
		(sizeof(struct xenoprof2_sample) +
		 (options->stack_depth ? (options->stack_bytes + TYPICAL_KERNEL_STACK) / 2 : 0));
	uint64_t rings = recorder->xen.max_cpus;
	uint32_t pages = 1;

	for (size_t i = 0; i < domains->len; i++)
		if (selection_wants(recorder->selection, domains->pdata[i]))
			rings += ((const struct domain *)domains->pdata[i])->vcpus;

	while ((uint64_t)pages * XENOPROF2_PAGE_SIZE < bytes && pages < XENOPROF2_MAX_RING_PAGES &&
	       rings * pages * 2 <= recorder->xen.pages_max / 2)
		pages *= 2;
	return pages;
}

/* In a session of Xen's that is thrown away, so that the proof leaves no sample. */
static bool try_source(struct recorder *recorder, GError **error)
{
	bool works = open_all_buffers(recorder->host, NULL, 1, error) &&
		     source_start(recorder->source, recorder->host, error);

	profiler_close(recorder->host);
	return works;
}

static bool open_buffers(struct recorder *recorder, GError **error)
{
	const struct recorder_options *options = recorder->options;
	g_autoptr(GPtrArray) domains = host_list_domains(recorder->host, error);

	if (!domains)
		return false;
	recorder->selection = selection_create(domains, options->domains, options->active,
					       options->symbols, error);
	return recorder->selection &&
	       open_all_buffers(recorder->host, recorder->selection,
				options->ring_pages ?: choose_ring_pages(recorder, domains), error);
}

static bool open_session(struct recorder *recorder, GError **error)
{
	struct sink *sink = recorder->options->live;

	if (!sink) {
		recorder->writer = writer_create(recorder->options->session, error);
		if (!recorder->writer)
			return false;
		sink = writer_sink(recorder->writer);
	}

	recorder->stream = stream_create(sink);
	recorder->watch = symbol_watch_create(recorder->host, sink, recorder->options->symbols,
					      recorder->options->stack_depth);
	recorder->feeds = (struct feeds){
		.host = recorder->host,
		.stream = recorder->stream,
		.selection = recorder->selection,
		.watch = recorder->watch,
		.stack_depth = recorder->options->stack_depth,
		.invites_self = !recorder->source->is_stock && !access(DRIVER_PATH, F_OK),
	};
	feeds_init(&recorder->feeds);
	return feeds_drain(&recorder->feeds, error) &&
	       symbol_watch_check_files(recorder->watch, error);
}

static void invite_guests(struct recorder *recorder)
{
	const struct source *source = recorder->source;
	struct xenoprof2_terms terms = { .flags = recorder->options->stack_depth ?
							  XENOPROF2_TERMS_STACKS :
							  0,
					 .rate = source->rate,
					 .epoch = recorder->feeds.epoch_ns };

	g_strlcpy(terms.source, source->name, sizeof(terms.source));
	for (size_t i = 0; i < source->events->len; i++) {
		g_strlcat(terms.events, i ? "\n" : "", sizeof(terms.events));
		g_strlcat(terms.events, event_at(source->events, i)->name, sizeof(terms.events));
	}
	feeds_offer(&recorder->feeds, &terms);
	if (recorder->feeds.invites_self)
		recorder->agent = own_agent_start();
}

/* The classic profiler shows a guest Xen's addresses, so it invites only when it is named. */
static void for_each_old_guest(struct recorder *recorder, bool has_started)
{
	const struct recorder_options *options = recorder->options;
	g_autoptr(GPtrArray) domains = recorder->source->is_stock && options->active ?
					       host_list_domains(recorder->host, NULL) :
					       NULL;

	for (size_t i = 0; domains && i < domains->len; i++) {
		const struct domain *domain = domains->pdata[i];

		if (!selection_invites(recorder->selection, domain))
			continue;
		if (!has_started && !g_ascii_strcasecmp(options->source.wanted, "classic"))
			profiler_make_classic_active(recorder->host, domain->domid);
		else if (has_started)
			g_ptr_array_add(
				recorder->source->warnings,
				g_strdup_printf(
					profiler_is_classic_active(recorder->host, domain->domid) ?
						"%s reads its own samples, so they are not in this session; leave it out of --active to have them here" :
						"%s does not answer, and is profiled passively: on this Xen only a kernel with the classic driver can take part, under --source classic; boot the Xen that \"make xen\" builds",
					domain->name));
	}
}

static bool begin_sampling(struct recorder *recorder, GError **error)
{
	const struct source *source = recorder->source;
	int64_t started = g_get_real_time() / G_USEC_PER_SEC;
	struct utsname system;

	if (!profiler_get_info(recorder->host, &recorder->xen, error))
		return false;
	recorder->feeds.epoch_ns = recorder->xen.now;
	if (recorder->options->stack_depth &&
	    profiler_set_stacks(recorder->host,
				(struct xenoprof2_stacks){ true, KERNEL_STACK_BYTES,
							   recorder->options->stack_bytes, 0 }))
		return fail(error, "this Xen cannot take stacks; record without -g");
	for_each_old_guest(recorder, false);
	if (!recorder->is_paused && !source_start(recorder->source, recorder->host, error))
		return false;
	for_each_old_guest(recorder, true);

	put_info(recorder->stream,
		 &(struct session_info){
			 .source = (char *)source->name,
			 .device = source->device,
			 .host = uname(&system) ? NULL : system.nodename,
			 .rate = source->rate,
			 .cpus = recorder->xen.online_cpus,
			 .started = started,
			 .series_name = recorder->options->is_in_series ?
						(char *)recorder->options->session.name :
						NULL,
			 .stack_depth = recorder->options->stack_depth,
		 });
	for (size_t i = 0; i < source->events->len; i++) {
		const struct event_spec *spec = event_at(source->events, i);

		put_event(recorder->stream, i,
			  &(struct event){ spec->name, (char *)spec->kind, spec->period });
	}
	for (size_t i = 0; i < source->warnings->len; i++)
		put_warning(recorder->stream, source->warnings->pdata[i]);
	stream_flush(recorder->stream);
	if (recorder->writer && !writer_publish(recorder->writer, error))
		return false;

	invite_guests(recorder);
	symbol_watch_run(recorder->watch, recorder->feeds.epoch_ns);
	return true;
}

struct recorder *recorder_start(const struct recorder_options *options, GError **error)
{
	g_autoptr(Recorder) recorder = g_new0(struct recorder, 1);

	recorder->options = options;
	recorder->is_paused = options->begins_paused;
	recorder->listener = -1;
	recorder->clients = g_array_new(false, false, sizeof(struct client));
	recorder->host = host_open(error);

	if (!recorder->host || !source_choose_xen(recorder->host, &options->source, error) ||
	    !profiler_get_info(recorder->host, &recorder->xen, error) ||
	    !claim_xen(recorder, error) ||
	    !(recorder->source = source_create(recorder->host, &options->source, error)) ||
	    (recorder->is_paused && !try_source(recorder, error)) ||
	    !open_buffers(recorder, error) || !open_session(recorder, error) ||
	    !begin_sampling(recorder, error))
		return NULL;
	return g_steal_pointer(&recorder);
}

static void release_xen(struct recorder *recorder)
{
	g_clear_pointer(&recorder->agent, own_agent_stop);
	g_clear_pointer(&recorder->watch, symbol_watch_destroy);
	feeds_deinit(&recorder->feeds);
	if (recorder->holds_xen)
		profiler_close(recorder->host);
	recorder->holds_xen = false;
	control_unlisten(recorder->listener);
	recorder->listener = -1;
	g_clear_pointer(&recorder->host, host_close);
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	release_xen(recorder);
	stream_destroy(recorder->stream);
	writer_destroy(recorder->writer);
	selection_destroy(recorder->selection);
	g_array_unref(recorder->clients);
	source_destroy(recorder->source);
	g_free(recorder);
}

static uint64_t elapsed_ns(const struct recorder *recorder)
{
	return recorder->xen.now - recorder->feeds.epoch_ns;
}

static uint64_t sampled_ns(const struct recorder *recorder)
{
	return (recorder->is_paused ? recorder->paused_at_ns : elapsed_ns(recorder)) -
	       recorder->paused_ns;
}

static json_t *event_names(const struct source *source)
{
	json_t *names = json_array();

	for (size_t i = 0; i < source->events->len; i++)
		json_array_append_new(names, json_text(event_at(source->events, i)->name));
	return names;
}

static json_t *present_warnings(const struct recorder *recorder)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < recorder->source->warnings->len; i++)
		g_ptr_array_add(warnings, g_strdup(recorder->source->warnings->pdata[i]));
	if (recorder->feeds.live)
		feeds_add_troubles(&recorder->feeds, warnings);
	return json_texts(warnings);
}

json_t *recorder_status(const struct recorder *recorder)
{
	static const struct draft none = { .path = "no file (xenoprof top)" };
	const struct draft *draft = recorder->writer ? writer_draft(recorder->writer) : &none;
	const struct totals *totals = &recorder->totals;
	json_t *status = json_object();

	json_set(status, "running", json_boolean(recorder->holds_xen));
	json_set(status, "paused", json_boolean(recorder->is_paused));
	json_set(status, "pid", json_integer(getpid()));
	json_set(status, "session", json_text(recorder->options->session.name));
	json_set(status, "file", json_text(draft->path));
	json_set(status, "earlier_session", json_text(draft->earlier_name));
	json_set(status, "source", json_text(recorder->source->name));
	json_set(status, "device", json_text(recorder->source->device));
	json_set(status, "rate", json_integer(recorder->source->rate));
	json_set(status, "events", event_names(recorder->source));
	json_set(status, "cpus", json_integer(recorder->xen.online_cpus));
	json_set(status, "seconds", json_real(sampled_ns(recorder) / 1e9));
	json_set(status, "taken", json_integer(totals->taken));
	json_set(status, "samples", json_integer(totals->stored));
	json_set(status, "lost", json_integer(totals->lost));
	json_set(status, "filtered", json_integer(totals->filtered));
	json_set(status, "throttled", json_integer(totals->throttled));
	json_set(status, "xen_memory",
		 json_integer(recorder->xen.pages_used * XENOPROF2_PAGE_SIZE));
	json_set(status, "warnings", present_warnings(recorder));
	return status;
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

/* Whether all that samples up to @time_ns need has come, or is not worth more waiting. */
static bool has_caught_up(const struct recorder *recorder, uint64_t look, uint64_t time_ns,
			  uint64_t told_ns)
{
	return symbol_watch_is_done(recorder->watch, look) &&
	       (recorder->feeds.now_ns > time_ns + AGENT_WAIT_NS ||
		(!feeds_await_agent(&recorder->feeds, told_ns) &&
		 !feeds_await_rules(&recorder->feeds, time_ns)));
}

/* It rests for a moment while a CPU goes offline, and may not fit one that comes online. */
static void watch_source(struct recorder *recorder)
{
	if (recorder->xen.source != XENOPROF2_SOURCE_NONE || recorder->is_paused)
		recorder->flushes_without_source = 0;
	else if (++recorder->flushes_without_source == 3)
		put_warning(recorder->stream,
			    "sampling stopped when a CPU came or went; record again");
}

static void flush(struct recorder *recorder, bool final)
{
	bool has_ticks = event_at(recorder->source->events, 0)->is_clock;

	watch_source(recorder);
	feeds_put_counts(&recorder->feeds, final);
	put_clock(recorder->stream, sampled_ns(recorder), has_ticks ? recorder->xen.ticks : 0);
	stream_flush(recorder->stream);
	recorder->flushed_ns = elapsed_ns(recorder);
	recorder->totals = feeds_totals(&recorder->feeds);
}

static bool set_paused(struct recorder *recorder, bool is_paused, GError **error)
{
	if (is_paused == recorder->is_paused)
		return true;
	if (!recorder->writer)
		return fail(error, "\"xenoprof top\" has the profiler; end that first");
	if (is_paused)
		profiler_stop(recorder->host);
	if (!profiler_get_info(recorder->host, &recorder->xen, error))
		return false;

	if (is_paused) {
		recorder->paused_at_ns = elapsed_ns(recorder);
	} else {
		g_clear_pointer(&recorder->source->device, g_free);
		if (!source_start(recorder->source, recorder->host, error))
			return false;
		recorder->paused_ns += elapsed_ns(recorder) - recorder->paused_at_ns;
	}
	recorder->is_paused = is_paused;
	return true;
}

static void accept_client(struct recorder *recorder)
{
	g_autoptr(GError) failure = NULL;
	struct client client = {};

	client.fd = control_accept(recorder->listener, &client.request);
	if (client.fd < 0)
		return;
	if ((client.request == REQUEST_PAUSE || client.request == REQUEST_RESUME) &&
	    !set_paused(recorder, client.request == REQUEST_PAUSE, &failure)) {
		control_answer(client.fd, NULL, failure);
		return;
	}
	if (client.request == REQUEST_DUMP) {
		client.look = symbol_watch_request(recorder->watch);
		client.asked_ns = elapsed_ns(recorder);
	}
	recorder->stop_requested |= client.request == REQUEST_STOP;
	g_array_append_val(recorder->clients, client);
}

static void answer(struct recorder *recorder, size_t index, const GError *failure)
{
	json_auto_t *status = recorder_status(recorder);

	control_answer(g_array_index(recorder->clients, struct client, index).fd, status, failure);
	g_array_remove_index_fast(recorder->clients, index);
}

static bool serve_clients(struct recorder *recorder, GError **error)
{
	for (size_t i = recorder->clients->len; i--;) {
		const struct client *client = &g_array_index(recorder->clients, struct client, i);

		if (client->request == REQUEST_STOP ||
		    (client->look &&
		     !has_caught_up(recorder, client->look, client->asked_ns, client->asked_ns)))
			continue;
		flush(recorder, false);
		if (client->request == REQUEST_DUMP && recorder->writer &&
		    !writer_sync(recorder->writer, error))
			return false;
		answer(recorder, i, NULL);
	}
	return true;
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
			flush(recorder, false);

		left_ms = seconds ? seconds * 1e3 - elapsed_ns(recorder) / 1e6 : MAX_WAIT_MS;
		if (left_ms <= 0 || is_large_enough(recorder))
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
	flush(recorder, false);

	at_stop = recorder->xen;
	terms.flags |= XENOPROF2_TERMS_STOPPED;
	feeds_offer(&recorder->feeds, &terms);
	while (!has_caught_up(recorder, look, at_stop.now - recorder->feeds.epoch_ns,
			      TIME_FOREVER)) {
		g_usleep(recorder->feeds.has_backlog ? 0 : DUMP_WAIT_MS * 1000);
		if (!collect(recorder, error))
			return false;
	}
	recorder->xen = at_stop;
	recorder->flushes_without_source = 0;

	flush(recorder, true);
	g_clear_pointer(&recorder->watch, symbol_watch_destroy);
	put_end(recorder->stream);
	return writer_sync(recorder->writer, error);
}

bool recorder_run(struct recorder *recorder, int stop_fd, double seconds, GError **error)
{
	GError *failure = NULL;

	keep_collecting(recorder, stop_fd, seconds, &failure);
	profiler_stop(recorder->host);
	if (!failure && recorder->writer)
		complete(recorder, &failure);
	if (failure && !recorder->stop_requested)
		control_leave_failure(failure);

	/* Xen first, so that a client may start anew as soon as it has its answer. */
	release_xen(recorder);
	while (recorder->clients->len)
		answer(recorder, 0, failure);

	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

bool recorder_was_told_to_stop(const struct recorder *recorder)
{
	return recorder->stop_requested;
}
