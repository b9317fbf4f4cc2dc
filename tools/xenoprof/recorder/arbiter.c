// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/arbiter.h"

/* A source pauses for less than this while a CPU goes offline. */
#define SOURCE_WAIT_NS 2000000000

void arbiter_init(struct arbiter *arbiter, struct platform *platform)
{
	*arbiter = (struct arbiter){ .platform = platform,
				     .subscriptions = g_ptr_array_new(),
				     .failed = g_hash_table_new(NULL, NULL) };
	domain_table_init(&arbiter->domains, platform);
	sampler_init(&arbiter->sampler, &arbiter->domains);
}

void arbiter_deinit(struct arbiter *arbiter)
{
	sampler_deinit(&arbiter->sampler);
	domain_table_deinit(&arbiter->domains);
	g_hash_table_unref(arbiter->failed);
	g_ptr_array_unref(arbiter->subscriptions);
}

/* The list borrows the subscriptions. */
static GPtrArray *list_running(const struct arbiter *arbiter)
{
	GPtrArray *running = g_ptr_array_new();

	for (size_t i = 0; i < arbiter->subscriptions->len; i++)
		if (subscription_at(arbiter, i)->state == IS_RUNNING)
			g_ptr_array_add(running, subscription_at(arbiter, i));
	return running;
}

/* The oldest running subscription that has a source, or NULL. */
static const struct subscription *find_holder(const struct arbiter *arbiter)
{
	for (size_t i = 0; i < arbiter->subscriptions->len; i++)
		if (subscription_at(arbiter, i)->state == IS_RUNNING &&
		    subscription_at(arbiter, i)->demand->source)
			return subscription_at(arbiter, i);
	return NULL;
}

struct source_candidates arbiter_candidates(const struct arbiter *arbiter)
{
	const struct subscription *holder = find_holder(arbiter);

	return (struct source_candidates){ arbiter->platform->backends,
					   holder ? holder->demand->source : NULL,
					   arbiter->failed };
}

static void append_holder(GString *text, const struct subscription *holder)
{
	g_autofree char *held = demand_describe(holder->demand);

	g_string_append_printf(text, "%s\"%s\" (process %d) holds %s", text->len ? ", and " : "",
			       holder->request->command, holder->pid, held);
}

static bool fail_beside(const struct subscription *subscription, const char *holders,
			GError **error)
{
	g_autofree char *wanted = demand_describe(subscription->demand);

	set_error(
		error, ERROR_FAILED,
		"%s is not available now, as %s; ask for the same source and events, or end the other command",
		wanted, holders);
	mark_as_conflict(error);
	return false;
}

bool arbiter_check_source(const struct arbiter *arbiter, const struct subscription *subscription,
			  GError **error)
{
	g_autoptr(GPtrArray) running = list_running(arbiter);
	const struct demand *demand = subscription->demand;
	g_autoptr(GString) holders = g_string_new(NULL);

	for (size_t i = 0; i < running->len; i++) {
		const struct subscription *other = running->pdata[i];

		if (other->demand->backend != demand->backend ||
		    (other->demand->source && demand->source &&
		     other->demand->source != demand->source))
			append_holder(holders, other);
	}
	return !holders->len || fail_beside(subscription, holders->str, error);
}

/* Returns false if the subscriptions together have too many events. */
static bool merge(const struct arbiter *arbiter, bool with_paused, struct sampling *sampling)
{
	g_autoptr(GPtrArray) running = list_running(arbiter), demands = g_ptr_array_new();

	for (size_t i = 0; i < running->len; i++)
		if (with_paused || !((struct subscription *)running->pdata[i])->is_paused)
			g_ptr_array_add(demands,
					((struct subscription *)running->pdata[i])->demand);
	return merge_demands(sampling, demands);
}

static bool resample(struct arbiter *arbiter, struct boundary *boundary_ret, GError **error)
{
	struct sampling sampling;

	arbiter->has_warned_of_source = false;
	if (merge(arbiter, false, &sampling))
		return sampler_change(&arbiter->sampler, &sampling, boundary_ret, error);
	*boundary_ret = sampler_drain(&arbiter->sampler);
	return fail(error, "the host can have %d events at a time; count fewer",
		    XENOPROF2_MAX_EVENTS);
}

static void gather_needs(struct arbiter *arbiter)
{
	for (size_t i = 0; i < arbiter->domains.all->len; i++)
		host_domain_at(&arbiter->domains, i)->needs = (struct needs){};
	for (size_t i = 0; i < arbiter->subscriptions->len; i++)
		for (size_t j = 0; j < subscription_at(arbiter, i)->taps->len; j++)
			tap_state_needs(tap_at(subscription_at(arbiter, i), j));
}

/* A buffer size that a user gave applies only while no other subscriber needs more. */
static struct room choose_room(const struct arbiter *arbiter)
{
	g_autoptr(GPtrArray) running = list_running(arbiter);
	struct sampling sampling;
	struct room room = {};

	merge(arbiter, true, &sampling);
	for (size_t i = 0; i < running->len; i++) {
		const struct subscription *subscription = running->pdata[i];
		uint64_t given = subscription->request->ring_bytes;
		uint64_t bytes =
			given ?: usual_ring_bytes(&sampling, subscription->demand->pmu.cpu_khz);

		if (subscription->demand->source && bytes > room.bytes)
			room = (struct room){ bytes, given, NULL };
	}
	return room;
}

static bool make_room(struct arbiter *arbiter, GError **error)
{
	struct backend *backend = arbiter->sampler.backend;
	g_autoptr(GHashTable) unwanted = NULL;
	struct room room = choose_room(arbiter);
	bool has_changed = !arbiter->has_room || room.bytes != arbiter->ring_bytes;

	for (size_t i = 0; i < arbiter->domains.all->len; i++)
		has_changed |= host_domain_at(&arbiter->domains, i)->had_room !=
			       host_domain_at(&arbiter->domains, i)->needs.wants_samples;
	if (!has_changed)
		return true;

	room.unwanted = unwanted = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < arbiter->domains.all->len; i++) {
		struct host_domain *host_domain = host_domain_at(&arbiter->domains, i);

		if (!(host_domain->had_room = host_domain->needs.wants_samples))
			g_hash_table_add(unwanted, GUINT_TO_POINTER(host_domain->domain->key));
	}
	arbiter->has_room = true;
	arbiter->ring_bytes = room.bytes;
	return backend->ops->make_room(backend, &room, error);
}

void arbiter_prepare(struct arbiter *arbiter, struct subscription *subscription)
{
	const enum subscription_state before = subscription->state;

	/* Only a domain that has a buffer can be invited.  If this fails, so will the start. */
	subscription->state = IS_RUNNING;
	gather_needs(arbiter);
	if (!arbiter->has_room && present_tap(subscription))
		arbiter->has_room = make_room(arbiter, NULL);
	subscription->state = before;
	if (arbiter->has_room)
		arbiter_meet_needs(arbiter);
}

/* If other subscribers use counters too, replaces the error with one that names them. */
static void blame_holders(const struct arbiter *arbiter, const struct subscription *subscription,
			  GError **error)
{
	g_autoptr(GPtrArray) running = list_running(arbiter);
	g_autoptr(GString) holders = g_string_new(NULL);

	for (size_t i = 0; i < running->len; i++) {
		const struct subscription *other = running->pdata[i];

		if (other != subscription && !other->is_paused && other->demand->events.nr_events)
			append_holder(holders, other);
	}
	if (holders->len && subscription->demand->events.nr_events) {
		g_clear_error(error);
		fail_beside(subscription, holders->str, error);
	}
}

bool arbiter_start(struct arbiter *arbiter, struct subscription *subscription,
		   struct boundary *boundary_ret, GError **error)
{
	const enum subscription_state before = subscription->state;
	bool is_first = !arbiter->has_room;
	g_autoptr(GError) shortage = NULL;

	subscription->state = IS_RUNNING;
	gather_needs(arbiter);
	if (!make_room(arbiter, &shortage) && is_first) {
		arbiter->has_room = false;
		g_propagate_error(error, g_steal_pointer(&shortage));
	} else if (resample(arbiter, boundary_ret, error)) {
		if (shortage)
			g_ptr_array_add(
				subscription->demand->warnings,
				g_strconcat("samples may be lost: ", shortage->message, NULL));
		return true;
	} else {
		blame_holders(arbiter, subscription, error);
	}
	subscription->state = before;
	return false;
}

bool arbiter_set_paused(struct arbiter *arbiter, struct subscription *subscription, bool is_paused,
			struct boundary *boundary_ret, GError **error)
{
	bool was_paused = subscription->is_paused;

	subscription->is_paused = is_paused;
	if (resample(arbiter, boundary_ret, is_paused ? NULL : error) || is_paused)
		return true;
	blame_holders(arbiter, subscription, error);
	subscription->is_paused = was_paused;
	return false;
}

void arbiter_cut(struct arbiter *arbiter, struct subscription *subscription)
{
	struct boundary boundary = sampler_drain(&arbiter->sampler);

	subscription_prepare(subscription, &arbiter->domains);
	subscription_begin(subscription, &arbiter->sampler, boundary);
}

void arbiter_end(struct arbiter *arbiter, struct subscription *subscription)
{
	struct boundary boundary;

	subscription->state = IS_ENDING;
	resample(arbiter, &boundary, NULL);
	subscription_end(subscription, boundary, ENDS_SUBSCRIPTION);
}

void arbiter_remove(struct arbiter *arbiter, struct subscription *subscription)
{
	bool was_running = subscription->state == IS_RUNNING;

	g_ptr_array_remove(arbiter->subscriptions, subscription);
	subscription_destroy(subscription);
	if (was_running)
		resample(arbiter, &(struct boundary){}, NULL);
}

static char *describe_source_failure(const struct arbiter *arbiter, const GPtrArray *running)
{
	const struct sampler *sampler = &arbiter->sampler;
	bool expects_rate = false, is_due = false;

	for (size_t i = 0; i < running->len; i++) {
		const struct subscription *subscription = running->pdata[i];

		is_due |= !subscription->is_paused && subscription->demand->source;
		expects_rate |=
			!subscription->is_paused && demand_expects_rate(subscription->demand);
	}
	if (expects_rate && sampler->starved_cpus)
		return g_strdup_printf("fell far below its rate on %u of %u CPUs",
				       sampler->starved_cpus, sampler->cpus);
	if (is_due && sampler->drained.time_ns > sampler->ran_ns + SOURCE_WAIT_NS)
		return g_strdup("stopped, as it can when a CPU or a domain comes or goes");
	return NULL;
}

/*
 * Maps each sampling subscription to a demand for another source.  Returns NULL unless all of them
 * can switch.
 */
static GHashTable *find_other_source(struct arbiter *arbiter, const GPtrArray *running,
				     const struct source *failed)
{
	g_autoptr(GHashTable) demands =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)demand_unref);
	struct source_candidates candidates = { arbiter->platform->backends, NULL,
						arbiter->failed };

	g_hash_table_add(arbiter->failed, (void *)failed);
	for (size_t i = 0; i < running->len; i++) {
		struct subscription *subscription = running->pdata[i];
		g_autoptr(Demand) demand = NULL;

		if (!subscription->demand->source)
			continue;
		if (subscription->demand->is_flexible)
			demand = demand_create(subscription->request, &candidates, NULL);
		if (!demand || demand->backend != arbiter->sampler.backend) {
			g_hash_table_remove(arbiter->failed, failed);
			return NULL;
		}
		candidates.running = demand->source;
		g_hash_table_insert(demands, subscription, g_steal_pointer(&demand));
	}
	return g_steal_pointer(&demands);
}

static void switch_source(struct arbiter *arbiter, const GPtrArray *running, GHashTable *demands,
			  const struct source *failed)
{
	g_autoptr(GError) failure = NULL;
	struct boundary boundary;

	for (size_t i = 0; i < running->len; i++) {
		struct subscription *subscription = running->pdata[i];
		struct demand *demand = g_hash_table_lookup(demands, subscription);

		if (!demand)
			continue;
		demand_unref(subscription->demand);
		subscription->demand = demand_ref(demand);
		if (subscription->request->flags & REQUEST_ENDS_WITH_SOURCE)
			subscription->state = IS_ENDING;
	}
	resample(arbiter, &boundary, &failure);

	for (size_t i = 0; i < running->len; i++) {
		struct subscription *subscription = running->pdata[i];

		if (subscription->state == IS_ENDING) {
			subscription_end(subscription, boundary, ENDS_WITH_SOURCE);
		} else if (subscription->demand->source && failure) {
			subscription_fail(subscription, g_error_copy(failure));
		} else if (subscription->demand->source) {
			subscription->failed_source = failed;
			subscription_prepare(subscription, &arbiter->domains);
			subscription_begin(subscription, &arbiter->sampler, boundary);
		}
	}
	if (failure)
		resample(arbiter, &boundary, NULL);

	for (size_t i = 0; i < arbiter->subscriptions->len; i++)
		if (is_being_admitted(subscription_at(arbiter, i)))
			subscription_requeue(subscription_at(arbiter, i));
}

static void watch_source(struct arbiter *arbiter)
{
	g_autoptr(GPtrArray) running = list_running(arbiter);
	g_autofree char *reason = describe_source_failure(arbiter, running);
	g_autoptr(GHashTable) demands = NULL;
	const struct source *source;

	if (!reason || arbiter->has_warned_of_source)
		return;
	arbiter->has_warned_of_source = true;
	source = find_holder(arbiter)->demand->source;
	demands = find_other_source(arbiter, running, source);

	for (size_t i = 0; i < running->len; i++) {
		struct tap *tap = present_tap(running->pdata[i]);
		g_autofree char *warning = NULL;

		if (!tap)
			continue;
		warning = g_strdup_printf("after %.0f s the source %s %s; %s",
					  (arbiter->sampler.drained.time_ns - tap->setup.epoch_ns) /
						  1e9,
					  source->name, reason,
					  demands ? "the next session uses another source" :
						    "see \"xenoprof doctor\"");
		tap_warn(tap, warning);
	}
	if (demands)
		switch_source(arbiter, running, demands, source);
}

/* Tries at most once for each drain. */
static void restart_if_needed(struct arbiter *arbiter)
{
	bool has_warned = arbiter->has_warned_of_source;

	if (!arbiter->sampler.needs_restart ||
	    arbiter->retried_batch == arbiter->sampler.drained.batch)
		return;
	if (!resample(arbiter, &(struct boundary){}, NULL))
		arbiter->has_warned_of_source = has_warned;
	arbiter->retried_batch = arbiter->sampler.drained.batch;
}

void arbiter_watch(struct arbiter *arbiter)
{
	const struct sampler *sampler = &arbiter->sampler;

	for (size_t i = 0; i < arbiter->subscriptions->len; i++) {
		struct subscription *subscription = subscription_at(arbiter, i);

		if (sampler->failure && subscription->state >= AWAITS_NAMES &&
		    subscription->state != IS_OVER)
			subscription_fail(subscription, g_error_copy(sampler->failure));
		else if (subscription->state == IS_RUNNING &&
			 sampler_now(sampler) >= subscription->deadline_ns)
			arbiter_end(arbiter, subscription);
	}
	restart_if_needed(arbiter);
	watch_source(arbiter);
}

static struct xenoprof2_terms describe_invitation(const struct arbiter *arbiter,
						  const struct subscription *holder)
{
	struct xenoprof2_terms invitation = {};
	struct sampling sampling;

	if (!holder)
		return invitation;

	/* The oldest subscriber's events are the host's first. */
	merge(arbiter, true, &sampling);
	invitation.rate = demand_rate(holder->demand) ? sampling.rate : 0;
	g_strlcpy(invitation.source, holder->demand->source->name, sizeof(invitation.source));
	for (size_t i = 0; i < holder->demand->specs->len; i++) {
		g_strlcat(invitation.events, i ? "\n" : "", sizeof(invitation.events));
		g_strlcat(invitation.events, event_at(holder->demand->specs, i)->name,
			  sizeof(invitation.events));
	}
	return invitation;
}

void arbiter_meet_needs(struct arbiter *arbiter)
{
	struct sampler *sampler = &arbiter->sampler;
	bool is_needed = false, runs = false;

	for (size_t i = 0; i < arbiter->subscriptions->len; i++) {
		enum subscription_state state = subscription_at(arbiter, i)->state;

		is_needed |= state >= AWAITS_NAMES && state != IS_OVER;
		runs |= state == IS_RUNNING;
	}
	if (!is_needed) {
		sampler_close(sampler);
		arbiter->has_room = false;
		for (struct backend **backend = arbiter->platform->backends; *backend; backend++)
			if ((*backend)->ops->unload)
				(*backend)->ops->unload(*backend);
		return;
	}

	gather_needs(arbiter);
	if (!arbiter->has_room)
		return;
	if (runs)
		make_room(arbiter, NULL);
	domain_table_meet_needs(&arbiter->domains, sampler->backend,
				describe_invitation(arbiter, find_holder(arbiter)),
				sampler_now(sampler));
}
