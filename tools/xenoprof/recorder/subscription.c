// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/subscription.h"

#include "host/store.h"
#include "recorder/file_loader.h"
#include "util/text.h"

/*
 * A sample must reach the disk within two seconds.  Flushes are no more frequent than that needs,
 * since waking dom0 is much of their cost.
 */
#define FLUSH_NS 1500000000
#define STACKS_FLUSH_NS 1000000000
#define LIVE_FLUSH_NS 250000000

/* A batch can be held back for one cycle, until agents have reported its processes. */
#define STACKS_CYCLE_NS 500000000

/* A process must be scanned before it ends. */
#define INSPECTION_CYCLE_NS 500000000

struct subscription *subscription_create(struct channel *channel, pid_t pid,
					 struct request *request)
{
	const struct symbol_arguments *files = &request->symbols;
	struct subscription *subscription = g_new(struct subscription, 1);

	*subscription = (struct subscription){
		.channel = channel,
		.pid = pid,
		.request = request,
		.state = IS_QUEUED,
		.deadline_ns = TIME_FOREVER,
		.taps = g_ptr_array_new_with_free_func((GDestroyNotify)tap_destroy),
	};
	if (files->kernels || files->sysroots || files->search_path || files->xen) {
		subscription->loader = file_loader_start(encode_request(request), pid);
		subscription->state = IS_LOADING;
	}
	return subscription;
}

void subscription_destroy(struct subscription *subscription)
{
	g_ptr_array_unref(subscription->taps);
	g_clear_pointer(&subscription->meter, meter_destroy);
	selection_destroy(subscription->selection);
	demand_unref(subscription->demand);
	symbol_choices_unref(subscription->choices);
	g_clear_pointer(&subscription->loader, file_loader_release);
	json_decref(subscription->file);
	json_decref(subscription->last_status);
	request_free(subscription->request);
	g_free(subscription);
}

void subscription_requeue(struct subscription *subscription)
{
	g_ptr_array_set_size(subscription->taps, 0);
	g_clear_pointer(&subscription->selection, selection_destroy);
	subscription->nr_sessions = 0;
	subscription->state = IS_QUEUED;
}

void subscription_prepare(struct subscription *subscription, struct domain_table *domains)
{
	struct platform *platform = domains->platform;
	const struct session_setup setup = {
		.domains = domains,
		.request = subscription->request,
		.demand = subscription->demand,
		.selection = subscription->selection,
		.choices = subscription->choices,
		.invites_self = subscription->demand->backend->ops->has_agents &&
				platform->has_driver(platform),
	};

	if (subscription->demand->source)
		g_ptr_array_add(subscription->taps, tap_create(setup, subscription->channel,
							       ++subscription->nr_sessions));
}

static uint32_t ask_to_sync(struct subscription *subscription, const struct tap *tap)
{
	channel_put(
		subscription->channel,
		(struct packet_header){ PACKET_SYNC, tap->number, ++subscription->syncs_asked, 0 },
		NULL);
	return subscription->syncs_asked;
}

static struct clocks clocks_at(const struct sampler *sampler, struct boundary at)
{
	struct clocks clocks = read_clocks();
	int64_t since_ns = sampler_now(sampler) - at.time_ns;

	clocks.uptime_ns -= since_ns;
	clocks.wall_ns -= since_ns;
	return clocks;
}

static void warn_of_domains(struct tap *tap)
{
	struct platform *platform = tap->setup.domains->platform;
	g_autoptr(GPtrArray) present = domain_table_list_guests(tap->setup.domains);
	g_autoptr(GPtrArray) absences = selection_absences(tap->setup.selection, present);

	if (!domain_table_is_named(tap->setup.domains) && platform->names_are_silent(platform))
		tap_warn(tap, STORE_IS_SILENT
			 ", so domains go by their ids until it does; " STORE_REMEDY);
	for (size_t i = 0; i < absences->len; i++)
		tap_warn(tap, absences->pdata[i]);
}

void subscription_begin(struct subscription *subscription, const struct sampler *sampler,
			struct boundary at)
{
	struct tap *tap = present_tap(subscription);

	if (subscription->request->duration_ns && subscription->deadline_ns == TIME_FOREVER)
		subscription->deadline_ns =
			MAX(at.time_ns + subscription->request->duration_ns, sampler_now(sampler));
	if (!tap) {
		subscription->meter = meter_create(sampler->domains, subscription->demand,
						   subscription->selection, at);
		channel_put_json(subscription->channel,
				 (struct packet_header){ .type = PACKET_READY }, json_object());
		return;
	}

	if (subscription->taps->len > 1)
		tap_end(tap_at(subscription, subscription->taps->len - 2), at);
	tap->deadline_ns = subscription->deadline_ns;
	tap_begin(tap, at, clocks_at(sampler, at), sampler->cpus);
	warn_of_domains(tap);
	stream_flush(tap->setup.stream);
	if (!subscription->is_paused)
		tap_resume(tap, at);
	subscription->is_ready = false;
	subscription->naming_sync = ask_to_sync(subscription, tap);
}

void subscription_end(struct subscription *subscription, struct boundary at, enum ending ending)
{
	GError *failure = NULL;

	subscription->ending = ending;
	subscription->state = IS_ENDING;
	if (present_tap(subscription)) {
		tap_end(present_tap(subscription), at);
		return;
	}

	/* A meter has no session whose end would tell its subscriber. */
	set_error(&failure, ERROR_FAILED, "counting was interrupted; start again");
	subscription_fail(subscription, failure);
}

void subscription_fail(struct subscription *subscription, GError *failure)
{
	for (size_t i = 0; i < subscription->taps->len; i++) {
		struct tap *tap = tap_at(subscription, i);

		if (!tap->setup.stream)
			continue;
		tap_warn(tap, failure->message);
		tap_finish(tap, false);
	}
	g_ptr_array_set_size(subscription->taps, 0);
	g_clear_pointer(&subscription->meter, meter_destroy);
	channel_put_failure(subscription->channel, failure);
	g_error_free(failure);
	subscription->state = IS_OVER;
}

void subscription_dump(struct subscription *subscription, struct boundary at)
{
	subscription->dump = at;
	present_tap(subscription)->is_waited_for = true;
}

bool subscription_is_dumping(const struct subscription *subscription)
{
	for (size_t i = 0; i < subscription->taps->len; i++)
		if (tap_at(subscription, i)->is_waited_for)
			return true;
	return subscription->syncs_done < subscription->syncs_asked;
}

static void warn_of_new_source(struct subscription *subscription, struct tap *tap)
{
	const char *earlier =
		json_string_value(json_object_get(subscription->file, "earlier_session"));
	g_autofree char *warning = g_strdup_printf(
		"the source %s stopped working, and gave way to %s%s%s",
		subscription->failed_source->name, subscription->demand->source->name,
		earlier ? "; what came before is the session " : "", earlier ?: "");

	tap_warn(tap, warning);
	subscription->failed_source = NULL;
}

void subscription_note_synced(struct subscription *subscription, uint32_t sync, json_t *file)
{
	subscription->syncs_done = sync;
	if (file && sync >= subscription->naming_sync) {
		json_decref(subscription->file);
		subscription->file = json_incref(file);
	}
	json_decref(file);
	if (subscription->failed_source && sync >= subscription->naming_sync &&
	    present_tap(subscription))
		warn_of_new_source(subscription, present_tap(subscription));
}

uint64_t subscription_flush_ns(const struct subscription *subscription)
{
	if (subscription->request->flags & REQUEST_IS_LIVE)
		return LIVE_FLUSH_NS;
	return subscription->request->stack_depth ? STACKS_FLUSH_NS : FLUSH_NS;
}

uint64_t subscription_cycle_ns(const struct subscription *subscription)
{
	uint64_t flush_ns = subscription_flush_ns(subscription);

	if (subscription->request->inspected)
		return MIN(flush_ns, INSPECTION_CYCLE_NS);
	return subscription->request->stack_depth ? MIN(flush_ns, STACKS_CYCLE_NS) : flush_ns;
}

static json_t *event_names(const struct demand *demand)
{
	json_t *names = json_array();

	for (size_t i = 0; i < demand->specs->len; i++)
		json_array_append_new(names, json_text(event_at(demand->specs, i)->name));
	return names;
}

static void describe_session(json_t *status, const struct tap *tap)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	const struct totals totals = tap_totals(tap);

	tap_add_warnings(tap, warnings);
	json_set(status, "seconds", json_real(tap->clock.sampled_ns / 1e9));
	json_set(status, "taken", json_integer(totals.taken));
	json_set(status, "samples", json_integer(totals.stored));
	json_set(status, "lost", json_integer(totals.lost));
	json_set(status, "filtered", json_integer(totals.filtered));
	json_set(status, "throttled", json_integer(totals.throttled));
	json_set(status, "warnings", json_texts(warnings));
}

static json_t *status_of(const struct subscription *subscription, const struct tap *tap,
			 const struct sampler *sampler)
{
	const struct demand *demand = tap ? tap->setup.demand : subscription->demand;
	g_autofree char *device = demand->source ? demand_device(demand) : NULL;
	g_autofree char *no_file =
		g_strdup_printf("no file (xenoprof %s)", subscription->request->command);
	json_t *status =
		json_pack("{sb sb si sn so sn}", "running", subscription->state == IS_RUNNING,
			  "paused", subscription->is_paused, "pid", subscription->pid, "session",
			  "file", json_text(no_file), "earlier_session");

	json_object_update(status, subscription->file);
	json_set(status, "command", json_text(subscription->request->command));
	json_set(status, "source", json_text(demand->source ? demand->source->name : NULL));
	json_set(status, "device", json_text(device));
	json_set(status, "rate", json_integer(demand_rate(demand)));
	json_set(status, "events", event_names(demand));
	json_set(status, "cpus", json_integer(sampler->cpus));
	json_set(status, "xen_memory", json_integer(sampler->xen_bytes));
	if (tap)
		describe_session(status, tap);
	return status;
}

json_t *subscription_status(const struct subscription *subscription, const struct sampler *sampler)
{
	return status_of(subscription, present_tap(subscription), sampler);
}

static void complete_oldest(struct subscription *subscription, const struct sampler *sampler)
{
	struct tap *tap = tap_at(subscription, 0);
	bool is_last = subscription->taps->len == 1;

	tap_finish(tap, true);
	json_decref(subscription->last_status);
	subscription->last_status = status_of(subscription, tap, sampler);
	channel_put_json(subscription->channel,
			 (struct packet_header){ PACKET_ENDED, tap->number,
						 is_last ? subscription->ending : ENDS_SESSION, 0 },
			 json_incref(subscription->last_status));

	/* A "dump" that waited for this session must now wait for the sync to disk. */
	if (tap->is_waited_for && !is_last)
		ask_to_sync(subscription, present_tap(subscription));
	g_ptr_array_remove_index(subscription->taps, 0);
	if (is_last)
		subscription->state = IS_OVER;
}

static enum work_state work_on_present(struct subscription *subscription,
				       const struct sampler *sampler, struct tap *tap)
{
	if (!subscription->is_ready && subscription->syncs_done >= subscription->naming_sync &&
	    (tap->end_batch != UINT64_MAX || !tap_awaits_answer(tap))) {
		subscription->is_ready = true;
		channel_put_json(subscription->channel,
				 (struct packet_header){ PACKET_READY, tap->number, 0, 0 },
				 subscription_status(subscription, sampler));
	}
	if (tap->is_waited_for && tap_catch_up(tap, subscription->dump, sampler_now(sampler))) {
		tap->is_waited_for = false;
		tap_flush(tap);
		ask_to_sync(subscription, tap);
	}
	return (!subscription->is_ready && tap->number == 1) || tap->is_waited_for ? IS_WAITING :
										     CAN_SLEEP;
}

enum work_state subscription_work(struct subscription *subscription, const struct sampler *sampler,
				  uint64_t next_ns)
{
	uint64_t now_ns = sampler_now(sampler);
	bool is_busy = false;
	struct tap *oldest;
	enum work_state work;

	if (!present_tap(subscription) || subscription->state < IS_RUNNING)
		return subscription->state < IS_RUNNING ? IS_WAITING : CAN_SLEEP;

	for (size_t i = 0; i < subscription->taps->len; i++) {
		struct tap *tap = tap_at(subscription, i);
		uint64_t since_ns;

		is_busy |= tap_work(tap, now_ns);
		since_ns = tap_unsent_since(tap);
		if (since_ns != TIME_FOREVER &&
		    (next_ns >= since_ns + subscription_flush_ns(subscription) ||
		     tap->next_batch >= tap->until.batch))
			tap_flush(tap);
	}
	work = work_on_present(subscription, sampler, present_tap(subscription));

	oldest = tap_at(subscription, 0);
	if (oldest->end_batch != UINT64_MAX) {
		/* Nobody waits for a session that was cut, so the usual drains complete it. */
		if (subscription->state == IS_ENDING || oldest->is_waited_for)
			work = IS_WAITING;
		if (tap_catch_up(oldest, (struct boundary){ oldest->end_batch, oldest->end_ns },
				 now_ns) &&
		    (subscription->is_ready || subscription->taps->len > 1))
			complete_oldest(subscription, sampler);
	}
	return is_busy ? IS_BUSY : work;
}
