// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/sched_replay.h"

#include <math.h>

#include "host/trace_records.h"
#include "session/model.h"
#include "util/compare.h"

/* For each CPU.  A longer wait is attributed only as far back as this history reaches. */
#define REMEMBERED_SWITCHES 256

/* How much faster the monotonic clock may run than the TSC's nominal rate. */
#define MAX_DRIFT 1e-3

struct change {
	uint64_t tsc;
	uint32_t cpu, event;
	uint16_t domid, vcpu;
};

struct replayed_vcpu {
	struct xenoprof2_vcpu reading;
	uint32_t runstate;
	uint64_t counted_ns; /* reading.time covers the time up to here. */
	uint64_t entered_ns;
	bool was_offline; /* Before its current state. */
	uint64_t woken_tsc; /* When it woke, until it runs; else 0. */
};

struct replayed_domain {
	GArray *vcpus;
	uint32_t delays[NR_DELAY_BUCKETS];
};

struct cpu_history {
	uint64_t count;
	struct timeslice {
		uint64_t from_ns;
		uint32_t domid;
	} slices[REMEMBERED_SWITCHES];
};

struct sched_replay {
	double tsc_per_ns;
	GHashTable *domains; /* By domid. */
	GArray *cpus;
	GArray *changes; /* Held until older changes from other CPUs have been read. */
	bool has_losses;

	/* TSC time minus clock time.  No record is from the future, which gives a lower bound. */
	double offset_ns;
	uint64_t newest_tsc, advanced_ns;
};

static void destroy_domain(void *domain)
{
	g_array_unref(((struct replayed_domain *)domain)->vcpus);
	g_free(domain);
}

struct sched_replay *sched_replay_create(double tsc_mhz)
{
	struct sched_replay *replay = g_new(struct sched_replay, 1);

	*replay = (struct sched_replay){
		.tsc_per_ns = tsc_mhz / 1000,
		.domains = g_hash_table_new_full(NULL, NULL, NULL, destroy_domain),
		.cpus = g_array_new(false, true, sizeof(struct cpu_history)),
		.changes = g_array_new(false, false, sizeof(struct change)),
		.offset_ns = -INFINITY,
	};
	return replay;
}

void sched_replay_destroy(struct sched_replay *replay)
{
	g_array_unref(replay->changes);
	g_array_unref(replay->cpus);
	g_hash_table_unref(replay->domains);
	g_free(replay);
}

static struct replayed_domain *find_domain(const struct sched_replay *replay, uint32_t domid)
{
	return g_hash_table_lookup(replay->domains, GUINT_TO_POINTER(domid));
}

static struct replayed_vcpu *find_vcpu(const struct replayed_domain *domain, uint32_t vcpu)
{
	return domain && vcpu < domain->vcpus->len ?
		       &g_array_index(domain->vcpus, struct replayed_vcpu, vcpu) :
		       NULL;
}

static struct cpu_history *history_of(struct sched_replay *replay, uint32_t cpu)
{
	if (cpu >= replay->cpus->len)
		g_array_set_size(replay->cpus, cpu + 1);
	return &g_array_index(replay->cpus, struct cpu_history, cpu);
}

static void note_timeslice(struct cpu_history *history, uint32_t domid, uint64_t from_ns)
{
	history->slices[history->count++ % REMEMBERED_SWITCHES] =
		(struct timeslice){ from_ns, domid };
}

void sched_replay_add_vcpu(struct sched_replay *replay, uint32_t domid, uint32_t runstate,
			   uint32_t cpu, uint64_t from_ns)
{
	struct replayed_domain *domain = find_domain(replay, domid);
	struct replayed_vcpu vcpu = { { .domid = domid }, runstate, from_ns, from_ns, false, 0 };

	if (!domain) {
		domain = g_new0(struct replayed_domain, 1);
		domain->vcpus = g_array_new(false, false, sizeof(vcpu));
		g_hash_table_insert(replay->domains, GUINT_TO_POINTER(domid), domain);
	}
	vcpu.reading.vcpu = domain->vcpus->len;
	g_array_append_val(domain->vcpus, vcpu);
	if (runstate == RUNSTATE_RUNNING && !history_of(replay, cpu)->count)
		note_timeslice(history_of(replay, cpu), domid, from_ns);
}

void sched_replay_forget(struct sched_replay *replay, uint32_t domid)
{
	g_hash_table_remove(replay->domains, GUINT_TO_POINTER(domid));
}

void sched_replay_add_records(struct sched_replay *replay, uint32_t cpu, struct cursor records)
{
	while (cursor_left(&records)) {
		struct trace_record record = next_trace_record(&records, 0);
		struct change change = { .cpu = cpu };

		replay->has_losses |= record.event == TRACE_LOST;
		if (!is_runstate_change(record.event))
			continue;
		change.tsc = record.tsc;
		change.event = record.event;
		change.vcpu = cursor_uint(&record.words, 2);
		change.domid = cursor_uint(&record.words, 2);
		replay->newest_tsc = MAX(replay->newest_tsc, record.tsc);
		g_array_append_val(replay->changes, change);
	}
}

static void add_holder(struct xenoprof2_vcpu *reading, uint32_t domid, uint32_t us)
{
	for (size_t i = 0; i < XENOPROF2_MAX_HOLDERS; i++) {
		if (reading->behind[i].us && reading->behind[i].domid != domid)
			continue;
		reading->behind[i] = (struct xenoprof2_holder){ domid, reading->behind[i].us + us };
		return;
	}
	reading->seen_us[XENOPROF2_SEEN_OTHER_HOLDERS] += us;
}

/* Attributes the vCPU's wait to the domains that ran meanwhile on the CPU which it has now got. */
static void charge_wait(struct replayed_vcpu *vcpu, const struct cpu_history *history,
			uint64_t until_ns)
{
	for (uint64_t back = 1;
	     back <= MIN(history->count, REMEMBERED_SWITCHES) && until_ns > vcpu->entered_ns;
	     back++) {
		const struct timeslice *slice =
			&history->slices[(history->count - back) % REMEMBERED_SWITCHES];
		uint64_t from_ns = CLAMP(slice->from_ns, vcpu->entered_ns, until_ns);

		add_holder(&vcpu->reading, slice->domid, until_ns / 1000 - from_ns / 1000);
		until_ns = from_ns;
	}
}

/*
 * poll pauses a vCPU for each sample.  Returning to a CPU that stayed idle is part of that pause.
 */
static bool is_resuming(const struct replayed_vcpu *vcpu, const struct cpu_history *history)
{
	const struct timeslice *last = &history->slices[(history->count - 1) % REMEMBERED_SWITCHES];

	return vcpu->was_offline && last->domid == IDLE_DOMID && last->from_ns <= vcpu->entered_ns;
}

static void count_time(struct replayed_vcpu *vcpu, uint32_t runstate, uint64_t until_ns)
{
	if (until_ns <= vcpu->counted_ns)
		return;
	vcpu->reading.time[runstate] += until_ns - vcpu->counted_ns;
	vcpu->counted_ns = until_ns;
}

static void apply(struct sched_replay *replay, const struct change *change, uint64_t time_ns)
{
	uint32_t left = runstate_left(change->event), entered = runstate_entered(change->event);
	struct replayed_domain *domain = find_domain(replay, change->domid);
	struct replayed_vcpu *vcpu = find_vcpu(domain, change->vcpu);
	struct cpu_history *history = history_of(replay, change->cpu);

	if (vcpu) {
		bool ends_wait = left == RUNSTATE_WAITING && entered == RUNSTATE_RUNNING;
		bool ends_stop = ends_wait && is_resuming(vcpu, history);

		count_time(vcpu, ends_stop ? RUNSTATE_OFFLINE : left, time_ns);
		if (ends_wait && !ends_stop)
			charge_wait(vcpu, history, time_ns);
		if (vcpu->woken_tsc && entered == RUNSTATE_RUNNING)
			domain->delays[delay_bucket_of(
				(change->tsc - MIN(change->tsc, vcpu->woken_tsc)) /
				replay->tsc_per_ns / 1000)]++;

		/* A cap can hold a vCPU that has been woken, and that is part of its delay. */
		if (left == RUNSTATE_BLOCKED && entered == RUNSTATE_WAITING)
			vcpu->woken_tsc = change->tsc;
		else if (entered == RUNSTATE_RUNNING || entered == RUNSTATE_BLOCKED)
			vcpu->woken_tsc = 0;
		vcpu->was_offline = left == RUNSTATE_OFFLINE;
		vcpu->runstate = entered;
		vcpu->entered_ns = time_ns;
	}
	if (entered == RUNSTATE_RUNNING)
		note_timeslice(history, change->domid, time_ns);
}

static int compare_changes(const void *left, const void *right)
{
	return compare_numbers(((const struct change *)left)->tsc,
			       ((const struct change *)right)->tsc);
}

void sched_replay_advance(struct sched_replay *replay, uint64_t until_ns, uint64_t now_ns)
{
	size_t count = 0;

	replay->offset_ns = fmax(
		replay->offset_ns - MAX_DRIFT * (now_ns - replay->advanced_ns),
		replay->newest_tsc ? replay->newest_tsc / replay->tsc_per_ns - now_ns : -INFINITY);
	replay->advanced_ns = now_ns;

	g_array_sort(replay->changes, compare_changes); /* The sort is stable. */
	for (; count < replay->changes->len; count++) {
		const struct change *change = &g_array_index(replay->changes, struct change, count);
		double time_ns = change->tsc / replay->tsc_per_ns - replay->offset_ns;

		if (time_ns > until_ns)
			break;
		apply(replay, change, fmax(time_ns, 0));
	}
	if (count)
		g_array_remove_range(replay->changes, 0, count);
}

bool sched_replay_has_losses(const struct sched_replay *replay)
{
	return replay->has_losses;
}

bool sched_replay_read(struct sched_replay *replay, uint32_t domid, uint32_t index,
		       uint64_t until_ns, struct xenoprof2_vcpu *reading_ret, bool *is_offline_ret)
{
	struct replayed_vcpu *vcpu = find_vcpu(find_domain(replay, domid), index);

	if (!vcpu)
		return false;
	count_time(vcpu, vcpu->runstate, until_ns);
	*reading_ret = vcpu->reading;
	*is_offline_ret = vcpu->runstate == RUNSTATE_OFFLINE;
	memset(vcpu->reading.behind, 0, sizeof(vcpu->reading.behind));
	memset(vcpu->reading.seen_us, 0, sizeof(vcpu->reading.seen_us));
	return true;
}

void sched_replay_take_delays(struct sched_replay *replay, uint32_t domid, uint32_t *buckets)
{
	struct replayed_domain *domain = find_domain(replay, domid);

	for (size_t i = 0; i < NR_DELAY_BUCKETS; i++) {
		buckets[i] = domain ? domain->delays[i] : 0;
		if (domain)
			domain->delays[i] = 0;
	}
}
