// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options to a recording that samples. */
#include "agent/driver.h"
#include "record/claim.h"
#include "record/recorder_private.h"

#define KERNEL_STACK_BYTES 16384
#define TYPICAL_KERNEL_STACK 1024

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
	recorder->selection = selection_create(
		domains, options->domains, options->active, options->symbols,
		options->awaits_domains ? recorder->source->warnings : NULL, error);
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
		recorder->feeds.own_agent = own_agent_start();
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

static void put_settings(const struct recorder *recorder)
{
	const struct recorder_options *options = recorder->options;
	struct session_info info = {
		.source = g_strdup(recorder->source->name),
		.device = g_strdup(recorder->source->device),
		.rate = recorder->source->rate,
		.cpus = recorder->xen.online_cpus,
		.stack_depth = options->stack_depth,
		.series_name = options->series_number ? g_strdup(options->session.name) : NULL,
		.series_number = options->series_number,
	};

	session_info_start(&info, recorder->began);
	session_info_describe_source(&info);
	put_info(recorder->stream, &info);
	session_info_clear(&info);
}

static bool begin_sampling(struct recorder *recorder, GError **error)
{
	const struct source *source = recorder->source;

	if (!profiler_get_info(recorder->host, &recorder->xen, error))
		return false;
	recorder->feeds.epoch_ns = recorder->xen.now;
	recorder->began = read_clocks();
	if (recorder->options->stack_depth &&
	    profiler_set_stacks(recorder->host,
				(struct xenoprof2_stacks){ true, KERNEL_STACK_BYTES,
							   recorder->options->stack_bytes, 0 }))
		return fail(error, "this Xen cannot take stacks; record without -g");
	for_each_old_guest(recorder, false);
	if (!recorder->is_paused && !source_start(recorder->source, recorder->host, error))
		return false;
	for_each_old_guest(recorder, true);

	put_settings(recorder);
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

bool recorder_begin_anew(struct recorder *recorder, GError **error)
{
	struct source *source;
	char *warning;

	/* A collector in the background has left its directory, and domains may have gone. */
	g_free(recorder->anew_dir);
	recorder->anew_dir = g_path_get_dirname(writer_draft(recorder->writer)->path);
	recorder->anew = *recorder->options;
	recorder->anew.session.dir = recorder->anew_dir;
	recorder->anew.awaits_domains = true;
	recorder->options = &recorder->anew;

	recorder_end_session(recorder);
	recorder->must_give_way = recorder->has_warned_of_source = false;
	recorder->source_seen_ns = recorder->flushed_ns = recorder->paused_ns = 0;

	source = source_create(recorder->host, &recorder->options->source, error);
	if (!source)
		return false;
	source_destroy(recorder->source);
	recorder->source = source;
	if (!open_buffers(recorder, error) || !open_session(recorder, error) ||
	    !begin_sampling(recorder, error))
		return false;

	warning = g_strdup_printf(
		"the source %s stopped working, and gave way to %s; what came before is the session %s",
		recorder->failed_source, source->name,
		writer_draft(recorder->writer)->earlier_name);
	put_warning(recorder->stream, warning);
	g_ptr_array_add(source->warnings, warning);
	return true;
}
