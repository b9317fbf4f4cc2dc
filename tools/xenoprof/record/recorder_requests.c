// SPDX-License-Identifier: GPL-2.0-or-later
/* What stop, dump, status and opcontrol ask of a recording. */
#include "record/recorder_private.h"
#include "util/text.h"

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

void accept_client(struct recorder *recorder)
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

void accept_latecomers(struct recorder *recorder)
{
	struct client client = {};

	while ((client.fd = control_accept(recorder->listener, &client.request)) >= 0) {
		recorder->stop_requested |= client.request == REQUEST_STOP;
		g_array_append_val(recorder->clients, client);
	}
}

static void answer(struct recorder *recorder, size_t index, const GError *failure)
{
	json_auto_t *status = recorder_status(recorder);

	control_answer(g_array_index(recorder->clients, struct client, index).fd, status, failure);
	g_array_remove_index_fast(recorder->clients, index);
}

void answer_all(struct recorder *recorder, const GError *failure)
{
	while (recorder->clients->len)
		answer(recorder, 0, failure);
}

bool serve_clients(struct recorder *recorder, GError **error)
{
	for (size_t i = recorder->clients->len; i--;) {
		const struct client *client = &g_array_index(recorder->clients, struct client, i);

		if (client->request == REQUEST_STOP ||
		    (client->look && !recorder_has_caught_up(recorder, client->look,
							     client->asked_ns, client->asked_ns)))
			continue;
		recorder_flush(recorder, false);
		if (client->request == REQUEST_DUMP && recorder->writer &&
		    !writer_sync(recorder->writer, error))
			return false;
		answer(recorder, i, NULL);
	}
	return true;
}
