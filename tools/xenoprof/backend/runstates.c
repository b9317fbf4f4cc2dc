// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/runstates.h"

#include "backend/sched_trace.h"
#include "backend/vcpu_split.h"
#include "host/profiler.h"
#include "host/scheduler.h"

/* Settings are polled: Xen reports no changes, and reading takes a hypercall for each vCPU. */
#define UNCONTENDED_SETTINGS_NS (10 * NS_PER_SECOND)
#define CONTENDED_SETTINGS_NS NS_PER_SECOND
#define MAX_SETTINGS_VCPUS 256 /* In one batch. */
#define CONTENDED_SHARE 0.05

#define RETRACE_NS (5 * NS_PER_SECOND)

struct last_reading {
	uint64_t time[NR_RUNSTATES];
	bool is_there, is_stopped;
};

struct timed_domain {
	uint32_t key, domid, vcpus;
	bool is_new; /* Created since the previous batch, so its times count from 0. */
	struct scheduling scheduling;
	uint64_t settings_ns; /* When the settings were last read, or 0. */
	bool had_cap;
	struct last_reading last[];
};

struct runstates {
	struct host *host;
	bool is_traced, wants_times, wants_delays, has_started;
	GQueue domains; /* The domain whose settings were read longest ago comes first. */
	GHashTable *by_domid;
	uint32_t idle_key;
	GArray *readings;
	bool has_readings;
	uint64_t last_ns; /* The end of the previous batch. */

	struct sched_trace *trace;
	char *trace_failure; /* Why trace is NULL, though it is wanted. */
	uint64_t retrace_ns;
};

static void destroy_domain(void *domain)
{
	scheduling_clear(&((struct timed_domain *)domain)->scheduling);
	g_free(domain);
}

struct runstates *runstates_create(struct host *host, bool is_traced)
{
	struct runstates *runstates = g_new0(struct runstates, 1);

	runstates->host = host;
	runstates->is_traced = is_traced;
	runstates->by_domid = g_hash_table_new(NULL, NULL);
	runstates->readings = g_array_new(false, false, sizeof(struct xenoprof2_vcpu));
	return runstates;
}

void runstates_destroy(struct runstates *runstates)
{
	g_clear_pointer(&runstates->trace, sched_trace_stop);
	g_free(runstates->trace_failure);
	g_array_unref(runstates->readings);
	g_hash_table_unref(runstates->by_domid);
	g_queue_clear_full(&runstates->domains, destroy_domain);
	g_free(runstates);
}

#define for_each_timed_domain(domain, runstates)                                                \
	for (const GList *link_ = (runstates)->domains.head; link_ && ((domain) = link_->data); \
	     link_ = link_->next)

static struct timed_domain *find_domain(const struct runstates *runstates, uint32_t domid)
{
	return g_hash_table_lookup(runstates->by_domid, GUINT_TO_POINTER(domid));
}

static void trace_domain(struct runstates *runstates, struct timed_domain *domain, uint64_t from_ns)
{
	sched_trace_follow(runstates->trace, domain->domid, domain->vcpus, from_ns);
	for (uint32_t i = 0; runstates->is_traced && i < domain->vcpus; i++)
		domain->last[i] = (struct last_reading){ .is_there = true };
}

/* With is_traced, batches and the trace share one clock.  Otherwise, use the current time. */
static uint64_t trace_time(const struct runstates *runstates, uint64_t batch_ns)
{
	return runstates->is_traced ? batch_ns : (uint64_t)g_get_monotonic_time() * 1000;
}

static void lose_trace(struct runstates *runstates, const char *reason)
{
	g_clear_pointer(&runstates->trace, sched_trace_stop);
	g_free(runstates->trace_failure);
	runstates->trace_failure = g_strdup(reason);
}

static bool start_trace(struct runstates *runstates, GError **error)
{
	g_autoptr(GError) failure = NULL;
	struct timed_domain *domain;

	runstates->retrace_ns = runstates->last_ns + RETRACE_NS;
	if (!(runstates->trace = sched_trace_start(runstates->host, &failure))) {
		lose_trace(runstates, failure->message);
		return fail(error, "cannot time the wake-ups: %s", failure->message);
	}
	for_each_timed_domain(domain, runstates)
		trace_domain(runstates, domain, trace_time(runstates, runstates->last_ns));
	return true;
}

static bool wants_trace(const struct runstates *runstates)
{
	return runstates->wants_times && (runstates->is_traced || runstates->wants_delays);
}

bool runstates_start(struct runstates *runstates, const struct sampling *sampling, GError **error)
{
	struct timed_domain *domain;

	/* Time that passed while no subscriber wanted it belongs to no batch. */
	if (runstates->has_started && !runstates->wants_times) {
		for_each_timed_domain(domain, runstates) {
			memset(domain->last, 0, domain->vcpus * sizeof(*domain->last));
			domain->is_new = false;
		}
	}
	runstates->has_started = true;
	runstates->wants_times = sampling->has_waits;
	runstates->wants_delays = sampling->has_wake_delays;
	if (!wants_trace(runstates))
		lose_trace(runstates, NULL);
	else if (!runstates->trace &&
		 !start_trace(runstates, runstates->wants_delays ? error : NULL))
		return !runstates->wants_delays;
	return true;
}

void runstates_read(struct runstates *runstates, struct batch *batch)
{
	runstates->has_readings =
		(runstates->wants_times || !runstates->has_started) &&
		profiler_read_vcpus(runstates->host, runstates->readings, &batch->until_ns);
}

static void add_domains(struct runstates *runstates, const struct batch *batch)
{
	for (size_t i = 0; i < batch->new_domains->len; i++) {
		const struct domain *real = batch->new_domains->pdata[i];
		struct timed_domain *domain;

		if (real->domid == IDLE_DOMID)
			runstates->idle_key = real->key;
		if (real->type == DOMAIN_UNKNOWN || real->vcpus > MAX_VCPUS)
			continue;
		domain = g_malloc0(sizeof(*domain) + real->vcpus * sizeof(*domain->last));
		*domain = (struct timed_domain){ real->key, real->domid, real->vcpus,
						 .is_new = runstates->has_started };
		g_queue_push_head(&runstates->domains, domain);
		g_hash_table_insert(runstates->by_domid, GUINT_TO_POINTER(domain->domid), domain);
		if (!runstates->trace)
			continue;
		sched_trace_forget(runstates->trace, domain->domid);
		trace_domain(runstates, domain, trace_time(runstates, batch->until_ns));
	}
}

static void remove_domain(struct runstates *runstates, uint32_t key)
{
	struct timed_domain *domain;

	for_each_timed_domain(domain, runstates) {
		if (domain->key != key)
			continue;
		if (find_domain(runstates, domain->domid) == domain) {
			g_hash_table_remove(runstates->by_domid, GUINT_TO_POINTER(domain->domid));
			if (runstates->trace)
				sched_trace_forget(runstates->trace, domain->domid);
		}
		g_queue_remove(&runstates->domains, domain);
		destroy_domain(domain);
		return;
	}
}

static void add_count(struct batch *batch, struct vcpu_count count)
{
	if (count.amount)
		g_array_append_val(batch->vcpu_counts, count);
}

static void add_delays(struct runstates *runstates, const struct timed_domain *domain,
		       struct batch *batch)
{
	uint32_t buckets[NR_DELAY_BUCKETS];

	sched_trace_take_delays(runstates->trace, domain->domid, buckets);
	for (uint32_t i = 0; runstates->wants_delays && i < NR_DELAY_BUCKETS; i++)
		add_count(batch, (struct vcpu_count){ domain->key, WAKE_DELAYS, i, buckets[i] });
}

static void read_trace(struct runstates *runstates, struct batch *batch)
{
	enum trace_health health =
		sched_trace_catch_up(runstates->trace, trace_time(runstates, batch->until_ns));
	const struct timed_domain *domain;

	if (health == TRACE_TAKEN_OVER) {
		lose_trace(runstates, "another program took Xen's trace buffers");
		return;
	}
	if (health == TRACE_HAS_LOSSES) {
		lose_trace(runstates, "Xen's trace buffers overflowed; give dom0 more CPU time");
		runstates->retrace_ns = 0;
		return;
	}
	runstates->has_readings |= runstates->is_traced;
	for_each_timed_domain(domain, runstates) {
		if (runstates->is_traced)
			sched_trace_read(runstates->trace, domain->domid, batch->until_ns,
					 runstates->readings);
		add_delays(runstates, domain, batch);
	}
}

static const struct xenoprof2_vcpu *reading_at(const struct runstates *runstates, size_t i)
{
	return &g_array_index(runstates->readings, struct xenoprof2_vcpu, i);
}

static bool is_contended(const struct runstates *runstates, const struct batch *batch)
{
	uint64_t length_ns = batch->until_ns - runstates->last_ns;

	for (size_t i = 0; i < runstates->readings->len; i++) {
		const struct xenoprof2_vcpu *now = reading_at(runstates, i);
		const struct timed_domain *domain = find_domain(runstates, now->domid);
		const uint64_t *last =
			domain && now->vcpu < domain->vcpus ? domain->last[now->vcpu].time : NULL;

		if (last && !(now->flags & XENOPROF2_VCPU_STOPPED) &&
		    now->time[RUNSTATE_WAITING] - last[RUNSTATE_WAITING] +
				    now->time[RUNSTATE_OFFLINE] - last[RUNSTATE_OFFLINE] >
			    CONTENDED_SHARE * length_ns)
			return true;
	}
	return false;
}

static void read_settings(struct runstates *runstates, struct timed_domain *domain,
			  struct batch *batch)
{
	struct scheduling now;

	domain->settings_ns = batch->until_ns;
	if (!host_read_scheduling(runstates->host, domain->domid, &now))
		return;
	now.time_ns = batch->until_ns;
	if (!domain->scheduling.time_ns || schedulings_differ(&now, &domain->scheduling))
		batch_add_scheduling(batch, domain->key, &now);
	domain->had_cap |= domain->scheduling.cap;
	scheduling_clear(&domain->scheduling);
	domain->scheduling = now;
}

static void follow_settings(struct runstates *runstates, struct batch *batch, uint64_t max_age_ns)
{
	struct timed_domain *domain;

	for (uint32_t vcpus = 0; (domain = g_queue_peek_head(&runstates->domains));
	     vcpus += domain->vcpus) {
		if (domain->settings_ns && (vcpus >= MAX_SETTINGS_VCPUS ||
					    domain->settings_ns + max_age_ns > batch->until_ns))
			return;
		read_settings(runstates, domain, batch);
		g_queue_push_tail(&runstates->domains, g_queue_pop_head(&runstates->domains));
	}
}

static void add_holders(const struct runstates *runstates, uint32_t key,
			const struct xenoprof2_vcpu *reading, struct batch *batch)
{
	for (size_t i = 0; i < XENOPROF2_MAX_HOLDERS && reading->behind[i].us; i++) {
		const struct timed_domain *holder =
			find_domain(runstates, reading->behind[i].domid);
		uint32_t holders_key = reading->behind[i].domid == IDLE_DOMID ?
					       runstates->idle_key :
				       holder ? holder->key :
						0;

		add_count(batch, (struct vcpu_count){ key, WAITED_BEHIND, holders_key,
						      reading->behind[i].us * 1000ULL });
	}
	add_count(batch,
		  (struct vcpu_count){ key, WAITED_BEHIND, 0,
				       reading->seen_us[XENOPROF2_SEEN_OTHER_HOLDERS] * 1000ULL });
}

static void add_reading(struct runstates *runstates, const struct xenoprof2_vcpu *reading,
			struct batch *batch)
{
	struct timed_domain *domain = find_domain(runstates, reading->domid);
	uint64_t states_ns[NR_VCPU_STATES];
	struct last_reading *last;
	struct vcpu_step step;
	bool is_known;

	if (!domain || reading->vcpu >= domain->vcpus)
		return;
	last = &domain->last[reading->vcpu];
	step = (struct vcpu_step){ .reading = reading,
				   .was_stopped = last->is_stopped || !last->is_there,
				   .has_cap = domain->scheduling.cap || domain->had_cap };
	for (size_t i = 0; i < G_N_ELEMENTS(step.ns); i++) {
		step.ns[i] = reading->time[i] - MIN(reading->time[i], last->time[i]);
		last->time[i] += step.ns[i];
	}
	if (!last->is_there)
		shorten_vcpu_step(&step, batch->until_ns - runstates->last_ns);
	is_known = last->is_there || domain->is_new;
	last->is_there = true;
	last->is_stopped = reading->flags & XENOPROF2_VCPU_STOPPED;
	if (!is_known)
		return;

	split_vcpu_step(&step, states_ns);
	for (enum vcpu_state state = 0; state < NR_VCPU_STATES; state++)
		add_count(batch, (struct vcpu_count){ domain->key, state, reading->vcpu,
						      states_ns[state] });
	add_holders(runstates, domain->key, reading, batch);
}

static void add_readings(struct runstates *runstates, struct batch *batch, uint32_t gone_flag)
{
	for (size_t i = 0; i < runstates->readings->len; i++)
		if ((reading_at(runstates, i)->flags & XENOPROF2_VCPU_GONE) == gone_flag)
			add_reading(runstates, reading_at(runstates, i), batch);
}

void runstates_finish_batch(struct runstates *runstates, struct batch *batch, bool is_running)
{
	struct timed_domain *domain;

	if (runstates->trace)
		read_trace(runstates, batch);
	if (wants_trace(runstates) && !runstates->trace)
		batch->warning = g_strdup_printf("%s are unknown for some time: %s",
						 runstates->is_traced ? "waiting and blocked time" :
									"wake-up delays",
						 runstates->trace_failure);

	/* A new domain can have the id of one that has gone. */
	add_readings(runstates, batch, XENOPROF2_VCPU_GONE);
	add_domains(runstates, batch);
	if (runstates->wants_times || !runstates->has_started)
		follow_settings(runstates, batch,
				!is_running || is_contended(runstates, batch) ?
					CONTENDED_SETTINGS_NS :
					UNCONTENDED_SETTINGS_NS);
	add_readings(runstates, batch, 0);
	batch->has_vcpu_times = runstates->has_readings;

	for_each_timed_domain(domain, runstates)
		domain->had_cap = false;
	for (size_t i = 0; i < batch->deltas->len; i++)
		if (delta_at(batch, i)->is_last)
			remove_domain(runstates, delta_at(batch, i)->key);
	g_array_set_size(runstates->readings, 0);
	runstates->has_readings = false;
	runstates->last_ns = batch->until_ns;
	if (wants_trace(runstates) && !runstates->trace && batch->until_ns >= runstates->retrace_ns)
		start_trace(runstates, NULL);
}
