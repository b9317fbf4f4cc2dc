// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/admission.h"

#include "host/store.h"
#include "recorder/file_loader.h"
#include "util/process.h"

/*
 * Refuses a second background recording of one command, since "stop" could not choose between them.
 */
static bool check_only_one(const struct arbiter *arbiter, const struct request *request,
			   GError **error)
{
	for (size_t i = 0;
	     request->flags & REQUEST_IS_BACKGROUND && i < arbiter->subscriptions->len; i++) {
		const struct subscription *other = subscription_at(arbiter, i);

		if (other->request != request && other->state <= IS_RUNNING &&
		    !strcmp(other->request->command, request->command) &&
		    process_state_of(other->pid) != PROCESS_IS_DYING)
			return fail(
				error,
				"a recording is already running, as process %d; end it with \"%s\", or use \"xenoprof record\" beside it",
				other->pid,
				strcmp(request->command, "start") ? "opcontrol --shutdown" :
								    "xenoprof stop");
	}
	return true;
}

void admit(struct arbiter *arbiter, struct subscription *subscription)
{
	GError *failure = NULL;

	g_ptr_array_add(arbiter->subscriptions, subscription);
	if (!check_only_one(arbiter, subscription->request, &failure))
		subscription_fail(subscription, failure);
}

/* @passed_over may be NULL. */
static bool settle_demand(struct arbiter *arbiter, struct subscription *subscription,
			  GHashTable *passed_over, GError **error)
{
	struct source_candidates candidates = arbiter_candidates(arbiter);
	struct demand *demand;

	candidates.failed = passed_over ?: candidates.failed;
	if (!(demand = demand_create(subscription->request, &candidates, error)))
		return false;
	demand_unref(subscription->demand);
	subscription->demand = demand;
	return arbiter_check_source(arbiter, subscription, error);
}

static bool open_backend(struct arbiter *arbiter, struct subscription *subscription, GError **error)
{
	struct sampler *sampler = &arbiter->sampler;

	if (!settle_demand(arbiter, subscription, NULL, error))
		return false;

	/* Sessions that have ended can still have another backend open. */
	if (sampler->backend && sampler->backend != subscription->demand->backend)
		return true;
	if (sampler->backend)
		sampler_drain(sampler);
	else if (!sampler_open(sampler, subscription->demand->backend, error))
		return false;
	subscription->state = AWAITS_NAMES;
	return true;
}

static bool select_domains(struct arbiter *arbiter, struct subscription *subscription,
			   GError **error)
{
	const struct request *request = subscription->request;
	bool are_named = domain_table_is_named(&arbiter->domains);
	g_autoptr(GPtrArray) present = NULL;

	if (!are_named && !arbiter->platform->names_are_silent(arbiter->platform))
		return true;
	present = domain_table_list_guests(&arbiter->domains);
	subscription->selection =
		selection_create(present, request, subscription->choices, are_named ? error : NULL);
	if (!subscription->selection)
		return !are_named &&
		       fail(error, STORE_IS_SILENT
			    ", so no domain has a name; give their ids, or " STORE_REMEDY);

	subscription_prepare(subscription, &arbiter->domains);
	subscription->state = CHECKS_FILES;
	arbiter_prepare(arbiter, subscription);
	return true;
}

/* Without events of its own, a meter takes as many of the usual ones as fit. */
static bool drop_an_event(struct subscription *subscription)
{
	struct demand *demand = subscription->demand;

	if (demand->source || subscription->request->events || !demand->events.nr_events)
		return false;
	demand->events.nr_events--;
	return true;
}

/*
 * "auto" falls back to the next source, unless other subscribers use the current source.  Returns
 * whether there is a next source.
 */
static bool try_next_source(struct arbiter *arbiter, struct subscription *subscription,
			    GHashTable *passed_over, const GError *failure)
{
	g_autoptr(Demand) before = demand_ref(subscription->demand);

	if (!before->is_flexible || arbiter_candidates(arbiter).running)
		return false;
	g_hash_table_add(passed_over, (void *)before->source);
	if (!settle_demand(arbiter, subscription, passed_over, NULL) ||
	    subscription->demand->backend != before->backend)
		return false;

	for (size_t i = 0; i < before->warnings->len; i++)
		g_ptr_array_add(subscription->demand->warnings,
				g_strdup(before->warnings->pdata[i]));
	g_ptr_array_add(subscription->demand->warnings, g_strdup(failure->message));
	subscription->nr_sessions--;
	subscription_prepare(subscription, &arbiter->domains);
	g_ptr_array_remove_index(subscription->taps, 0);
	return true;
}

static bool start(struct arbiter *arbiter, struct subscription *subscription, GError **error)
{
	g_autoptr(GHashTable) passed_over = g_hash_table_new(NULL, NULL);
	struct boundary boundary;
	GError *failure = NULL;
	GHashTableIter failed;

	g_hash_table_iter_init(&failed, arbiter->failed);
	for (void *source; g_hash_table_iter_next(&failed, &source, NULL);)
		g_hash_table_add(passed_over, source);

	while (!arbiter_start(arbiter, subscription, &boundary, &failure)) {
		if (!arbiter->has_room ||
		    (!drop_an_event(subscription) &&
		     !try_next_source(arbiter, subscription, passed_over, failure))) {
			g_propagate_error(error, failure);
			return false;
		}
		g_clear_error(&failure);
	}

	/* The source has run for a moment, to prove that it works. */
	if (subscription->request->flags & REQUEST_BEGINS_PAUSED)
		arbiter_set_paused(arbiter, subscription, true, &boundary, NULL);
	subscription_begin(subscription, &arbiter->sampler, boundary);
	return true;
}

/* Returns false if the subscription has failed.  If it has to wait, it keeps its state. */
static bool advance(struct arbiter *arbiter, struct subscription *subscription, GError **error)
{
	if (subscription->state == IS_QUEUED && !open_backend(arbiter, subscription, error))
		return false;
	if (subscription->state == AWAITS_NAMES && !select_domains(arbiter, subscription, error))
		return false;
	if (subscription->state != CHECKS_FILES ||
	    (present_tap(subscription) && !tap_check_files(present_tap(subscription), error)))
		return !*error;

	/*
	 * Wait for inspections and for dom0's agent, so that the first samples have their
	 * processes, and do not show the initial search for processes.
	 */
	if (!*error && present_tap(subscription) &&
	    (tap_awaits_inspection(present_tap(subscription)) ||
	     domain_table_awaits_own_agent(&arbiter->domains)))
		return true;

	return !*error && start(arbiter, subscription, error);
}

void admission_work(struct arbiter *arbiter)
{
	struct subscription *next = NULL;
	GError *failure = NULL;

	for (size_t i = 0; i < arbiter->subscriptions->len; i++) {
		struct subscription *subscription = subscription_at(arbiter, i);

		if (subscription->state == IS_LOADING &&
		    file_loader_finish(subscription->loader, &subscription->choices, &failure))
			subscription->state = IS_QUEUED;
		if (failure)
			subscription_fail(subscription, g_steal_pointer(&failure));
		if (is_being_admitted(subscription) || (!next && subscription->state == IS_QUEUED))
			next = subscription;
	}
	if (next && !advance(arbiter, next, &failure))
		subscription_fail(next, failure);
}
