// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples from the classic xenoprof's counters.  Its list of domains is fixed while it runs. */
#include "backend/classic.h"

#include <errno.h>

#include "backend/stock.h"
#include "events/pmu.h"
#include "host/claim.h"
#include "host/classic_lease.h"
#include "host/profiler.h"

/* Classic samples have no timestamp, and get the time of the drain. */
#define DRAIN_INTERVAL_US 20000

#define RESTART_INTERVAL_US 100000
#define PROOF_US 200000
#define PROOF_PERIOD 1000000
#define ANSWER_US (3 * G_USEC_PER_SEC)
#define ANSWER_INTERVAL_US 20000

/* Once the domains have run for CHECK_NS, their samples should cover at least this share of it. */
#define CHECK_NS 1000000000
#define MIN_SAMPLED_SHARE 0.7

#define MAX_COUNTERS 8
#define INTEL_CYCLES 0x3c
#define AMD_CYCLES 0x76

/* The classic xenoprof has no throttle, so a short period could hang the host. */
#define MIN_PERIOD 100000

/*
 * Only on request: it turns Xen's watchdog off, can stall, and lets HVM guests read the counters.
 */
static const struct source sources[] = {
	{ "classic", 0, CLASSIC_CAPABILITIES, SOURCE_ON_REQUEST | SOURCE_IS_TIMED, MIN_PERIOD,
	  INT32_MAX, "this Xen's old xenoprof is missing, or cannot use this CPU" },
	{}
};

struct classic {
	struct stock stock;
	struct classic_lease lease;
	struct xenoprof2_pmu pmu;
	bool knows_pmu;
	int64_t restarted_us;
	uint64_t checked_ns; /* A reading of busy_ns(). */
	uint64_t sampled_cycles; /* Cycles sampled since checked_ns. */
};

static struct xenoprof_buf *ring_of(const struct classic_lease *lease, size_t buffer, uint32_t n)
{
	return (void *)(lease->memory[buffer] + (size_t)n * lease->buffers[buffer].ring_bytes);
}

static int program(struct host *host, const struct xenoprof2_events *events)
{
	int result = classic_call(host, XENOPROF_reserve_counters, NULL, 0);

	/* Xen keeps the previous user's settings, so every counter is set. */
	for (uint32_t i = 0; i < MAX_COUNTERS && !result; i++) {
		struct xenoprof_counter counter = {
			.ind = i,
			.count = events->events[i].period,
			.enabled = i < events->nr_events,
			.event = events->events[i].config & 0xff,
			.unit_mask = events->events[i].config >> 8 & 0xff,
			.hypervisor = 1,
			.kernel = 1,
			.user = 1,
		};

		result = classic_call(host, XENOPROF_counter, &counter, sizeof(counter));
	}
	return result							  ?:
		       classic_call(host, XENOPROF_setup_events, NULL, 0) ?:
		       classic_call(host, XENOPROF_enable_virq, NULL, 0);
}

static bool gives_samples(const struct classic_lease *lease, uint64_t cycles)
{
	const struct xenoprof2_events events = {
		.nr_events = 1, .events[0] = { .config = cycles, .period = PROOF_PERIOD }
	};

	if (program(lease->host, &events) || classic_call(lease->host, XENOPROF_start, NULL, 0))
		return false;
	for (int64_t end_us = g_get_monotonic_time() + PROOF_US; g_get_monotonic_time() < end_us;)
		for (uint32_t n = 0; n < lease->buffers[0].nr_rings; n++)
			if (read_shared(ring_of(lease, 0, n)->event_head) > 1)
				return true;
	return false;
}

static void test_counters(struct stock *stock, struct xenoprof2_pmu *pmu)
{
	xc_physinfo_t machine = {};
	struct classic_lease lease;
	struct xenoprof_init init;
	bool is_amd;

	/* A Pentium 4 encodes its events differently. */
	if (!classic_lease_take(&lease, stock->host, &init) &&
	    !g_str_has_prefix(init.cpu_type, "i386/p4") &&
	    !xc_physinfo(stock->host->control, &machine)) {
		is_amd = g_str_has_prefix(init.cpu_type, "x86-64/");
		*pmu = (struct xenoprof2_pmu){
			.driver = is_amd ? XENOPROF2_DRIVER_AMD : XENOPROF2_DRIVER_INTEL,
			.state = gives_samples(&lease, is_amd ? AMD_CYCLES : INTEL_CYCLES) ?
					 XENOPROF2_PMU_USABLE :
					 XENOPROF2_PMU_DEAD,
			.general = init.num_events,
			.general_free = MIN(init.num_events, MAX_COUNTERS),
			.cpu_khz = machine.cpu_khz,
			.config_mask = 0xffff,
		};
	}
	classic_lease_release(&lease);
}

static enum presence probe(struct backend *backend, GError **error)
{
	if (!((struct stock *)backend)->host->profiler_version)
		return BACKEND_IS_HERE;
	set_error(error, ERROR_FAILED,
		  "this Xen has our profiler instead of the classic one; leave --source out");
	return BACKEND_IS_ABSENT;
}

/* Only a trial run shows whether the counters work, so the result is cached. */
static void get_pmu(struct backend *backend, struct xenoprof2_pmu *pmu)
{
	struct classic *classic = (struct classic *)backend;

	if (!classic->knows_pmu && host_claim(classic->stock.host, NULL)) {
		test_counters(&classic->stock, &classic->pmu);
		host_release(classic->stock.host);
		classic->knows_pmu = true;
	}
	*pmu = classic->pmu;
}

static bool has_source(struct backend *backend, G_GNUC_UNUSED const struct source *source)
{
	struct xenoprof2_pmu pmu;

	get_pmu(backend, &pmu);
	return pmu.state == XENOPROF2_PMU_USABLE;
}

/* Xen refuses to start until every active guest has answered. */
static int try_start(struct stock *stock)
{
	struct classic *classic = (struct classic *)stock;
	struct xenoprof_init init;
	int result = classic_lease_take(&classic->lease, stock->host, &init);
	int64_t end_us = g_get_monotonic_time() + ANSWER_US;

	if (!result &&
	    stock->sampling.events.nr_events > (uint32_t)MIN(init.num_events, MAX_COUNTERS))
		return -ENOSPC;
	for (size_t i = 0; i < stock->domains->len && !result; i++) {
		const struct stock_domain *domain = stock_domain_at(stock, i);
		domid_t domid = domain->info.domain;

		if (domid == stock->host->domid || !is_sampled(domain))
			continue;
		/*
		 * A domain that Xen has no buffer for appears in the report with time but no
		 * samples.
		 */
		if (domain->is_active)
			classic_call(stock->host, XENOPROF_set_active, &domid, sizeof(domid));
		else
			classic_lease_add(&classic->lease, domid);
	}
	result = result ?: program(stock->host, &stock->sampling.events);
	if (result)
		return result;
	while ((result = classic_call(stock->host, XENOPROF_start, NULL, 0)) == -EPERM &&
	       g_get_monotonic_time() < end_us)
		g_usleep(ANSWER_INTERVAL_US);
	return result;
}

static int restart(struct stock *stock)
{
	struct classic *classic = (struct classic *)stock;
	int result;

	stock->have_domains_changed = false;
	classic_lease_release(&classic->lease);
	result = try_start(stock);
	if (result == -EPERM) {
		for (size_t i = 0; i < stock->domains->len; i++)
			stock_domain_at(stock, i)->is_active = false;
		classic_lease_release(&classic->lease);
		result = try_start(stock);
	}
	if (result)
		classic_lease_release(&classic->lease);
	classic->restarted_us = g_get_monotonic_time();
	stock->needs_restart = result;
	return result;
}

static void drain_classic_ring(struct classic *classic, struct stock_domain *domain,
			       struct xenoprof_buf *ring, uint32_t ring_bytes)
{
	static const uint8_t modes[] = { XENOPROF2_MODE_USER, XENOPROF2_MODE_KERNEL,
					 XENOPROF2_MODE_XEN };
	const struct event_log *log =
		(const void *)((uint8_t *)ring + offsetof(struct xenoprof_buf, event_log));
	uint32_t head = __atomic_load_n(&ring->event_head, __ATOMIC_ACQUIRE),
		 tail = ring->event_tail;
	uint32_t size = MIN(ring->event_size,
			    (ring_bytes - offsetof(struct xenoprof_buf, event_log)) / sizeof(*log));

	if (head >= size || tail >= size || ring->vcpu_id >= domain->vcpus)
		return;
	for (; tail != head; tail = (tail + 1) % size) {
		const struct xenoprof2_event *event =
			&classic->stock.sampling.events.events[log[tail].event % MAX_COUNTERS];
		struct xenoprof2_sample sample = {
			.record.size = sizeof(sample),
			.mode = modes[log[tail].mode % G_N_ELEMENTS(modes)],
			.event = log[tail].event,
			.vcpu = ring->vcpu_id,
			.ip = log[tail].eip,
			.period = event->period
		};

		if (!sample.event)
			classic->sampled_cycles += sample.period;
		if (!(event->excluded_modes & 1 << sample.mode))
			stock_put(&classic->stock, domain, &sample);
	}
	__atomic_store_n(&ring->event_tail, tail, __ATOMIC_RELEASE);
	domain->queue.increments[COUNT_LOST] +=
		__atomic_exchange_n(&ring->lost_samples, 0, __ATOMIC_RELAXED);
}

static void drain(struct stock *stock)
{
	struct classic *classic = (struct classic *)stock;
	const struct classic_lease *lease = &classic->lease;

	for (size_t i = 0; i < stock->domains->len; i++) {
		struct stock_domain *domain = stock_domain_at(stock, i);

		for (size_t b = 0; b < lease->count && is_sampled(domain); b++)
			for (uint32_t n = 0; lease->buffers[b].domid == domain->info.domain &&
					     n < lease->buffers[b].nr_rings;
			     n++)
				drain_classic_ring(classic, domain, ring_of(lease, b, n),
						   lease->buffers[b].ring_bytes);
	}
}

/* Xen empties a ring for each new user, but keeps the previous user's count of lost samples. */
static void forget_losses(const struct classic_lease *lease)
{
	for (size_t b = 0; b < lease->count; b++)
		for (uint32_t n = 0; n < lease->buffers[b].nr_rings; n++)
			ring_of(lease, b, n)->lost_samples = 0;
}

static uint64_t busy_ns(const struct stock *stock)
{
	uint64_t total = 0;

	for (size_t i = 0; i < stock->domains->len; i++)
		if (is_sampled(stock_domain_at(stock, i)))
			total += stock_domain_at(stock, i)->info.cpu_time;
	return total;
}

/* A counter that overflows again before Xen has unmasked its NMI never raises another. */
static bool has_stalled(struct stock *stock)
{
	struct classic *classic = (struct classic *)stock;
	uint64_t config = stock->sampling.events.events[0].config, now_ns = busy_ns(stock);
	int64_t ran_ns = now_ns - classic->checked_ns;
	double sampled_ns = classic->sampled_cycles * 1e6 / MAX(classic->pmu.cpu_khz, 1);

	if (ran_ns >= 0 && ran_ns < CHECK_NS)
		return false;
	classic->checked_ns = now_ns;
	classic->sampled_cycles = 0;

	/* We do not see an active guest's samples, and a long period gives too few to judge by. */
	for (size_t i = 0; i < stock->domains->len; i++)
		if (stock_domain_at(stock, i)->is_active)
			return false;
	return (config == INTEL_CYCLES || config == AMD_CYCLES) &&
	       stock->sampling.events.events[0].period < classic->pmu.cpu_khz * 100ULL &&
	       sampled_ns < MIN_SAMPLED_SHARE * ran_ns;
}

/* A start that failed is tried again. */
static int64_t classic_tick(struct stock *stock)
{
	drain(stock);
	if (g_get_monotonic_time() >=
		    ((struct classic *)stock)->restarted_us + RESTART_INTERVAL_US &&
	    (has_stalled(stock) || stock->have_domains_changed || stock->needs_restart))
		restart(stock);
	return DRAIN_INTERVAL_US;
}

static bool start(struct backend *backend, const struct sampling *sampling, GError **error)
{
	struct classic *classic = (struct classic *)backend;
	struct stock *stock = &classic->stock;
	int result;

	if (!stock_prepare(stock, sampling, error))
		return false;
	result = restart(stock);
	if (result) {
		set_counters_error(error, &classic->pmu, sampling->events.nr_events, result);
		return false;
	}
	forget_losses(&classic->lease);
	stock_follow_domains(stock);
	classic->checked_ns = busy_ns(stock);
	classic->sampled_cycles = 0;
	stock_run(stock);
	return true;
}

static void stop(struct backend *backend)
{
	struct classic *classic = (struct classic *)backend;

	stock_halt(&classic->stock);
	classic_call(classic->stock.host, XENOPROF_stop, NULL, 0);
	drain(&classic->stock);
	classic_lease_release(&classic->lease);
}

/* Returns whether the domain is then active. */
static bool set_active(struct stock *stock, uint32_t key, bool is_active)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stock->lock);

	for (size_t i = 0; i < stock->domains->len; i++) {
		struct stock_domain *domain = stock_domain_at(stock, i);

		if (domain->key != key || domain->is_active == is_active)
			continue;
		domain->is_active = is_active;
		if (stock->is_running) {
			drain(stock);
			restart(stock);
		}
		return domain->is_active;
	}
	return is_active;
}

static int invite(struct backend *backend, uint32_t key,
		  G_GNUC_UNUSED const struct xenoprof2_terms *invitation,
		  enum guest_state *state_ret)
{
	*state_ret =
		set_active((struct stock *)backend, key, true) ? GUEST_KEEPS_SAMPLES : GUEST_SILENT;
	return 0;
}

static void withdraw(struct backend *backend, uint32_t key)
{
	set_active((struct stock *)backend, key, false);
}

const struct backend_ops classic_backend = {
	STOCK_OPS,
	.sources = sources,
	.probe = probe,
	.has_source = has_source,
	.get_pmu = get_pmu,
	.start = start,
	.stop = stop,
	.invite = invite,
	.withdraw = withdraw,
};

struct backend *classic_backend_create(struct host *host)
{
	struct classic *classic = g_new0(struct classic, 1);

	stock_init(&classic->stock, &classic_backend, host);
	classic->stock.tick = classic_tick;
	classic->pmu.state = XENOPROF2_PMU_ABSENT;
	return &classic->stock.backend;
}
