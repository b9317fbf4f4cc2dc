// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/self_test.h"

#include <math.h>
#include <x86intrin.h>

#include "record/claim.h"
#include "record/ring_reader.h"

#define RATE 1999
#define RING_PAGES 64
#define ENOUGH_SAMPLES 5000
#define MAX_SECONDS 10
#define SLICE_CYCLES 2000000
#define SPINS 2000

/* Over four standard errors, with enough samples. */
#define MAX_POINTS_OFF 3
#define MAX_RATIO_OFF 0.05

/* The linker gives the bounds of a section whose name is an identifier. */
#define DEFINE_WORKER(name)                                                                  \
	extern const char __start_in_##name[], __stop_in_##name[];                           \
	static __attribute__((__noinline__, section("in_" #name))) void name(uint64_t until) \
	{                                                                                    \
		while (__builtin_ia32_rdtsc() < until)                                       \
			for (int i = 0; i < SPINS; i++)                                      \
				asm volatile("" : : "r"(name));                              \
	}

DEFINE_WORKER(work_fifty)
DEFINE_WORKER(work_thirty)
DEFINE_WORKER(work_twenty)

static const struct worker {
	void (*run)(uint64_t until);
	const char *start, *end;
	int percent;
} workers[] = {
	{ work_fifty, __start_in_work_fifty, __stop_in_work_fifty, 50 },
	{ work_thirty, __start_in_work_thirty, __stop_in_work_thirty, 30 },
	{ work_twenty, __start_in_work_twenty, __stop_in_work_twenty, 20 },
};

struct trial {
	uint64_t hits[G_N_ELEMENTS(workers)], all_hits; /* Of the first event. */
	uint64_t samples[2], weights[2]; /* By event. */
};

static void count_sample(void *context, const struct xenoprof2_sample *sample)
{
	struct trial *trial = context;

	trial->samples[!!sample->event]++;
	trial->weights[!!sample->event] += sample->period;
	for (size_t i = 0; i < G_N_ELEMENTS(workers); i++) {
		if (!sample->event && sample->mode == XENOPROF2_MODE_USER &&
		    sample->ip >= (uintptr_t)workers[i].start &&
		    sample->ip < (uintptr_t)workers[i].end) {
			trial->hits[i]++;
			trial->all_hits++;
		}
	}
}

static void work_and_count(const struct mapped_buffer *buffer, struct trial *trial)
{
	static const int turns[] = { 0, 1, 0, 2, 0, 1, 0, 2, 0, 1 };
	int64_t deadline = g_get_monotonic_time() + MAX_SECONDS * G_USEC_PER_SEC;

	while (trial->all_hits < ENOUGH_SAMPLES && g_get_monotonic_time() < deadline) {
		for (size_t i = 0; i < G_N_ELEMENTS(turns); i++)
			workers[turns[i]].run(__rdtsc() + SLICE_CYCLES);
		for (uint32_t n = 0; n < buffer->layout.nr_rings; n++)
			drain_ring(buffer_ring(buffer, n), buffer_data(buffer, n),
				   buffer->layout.ring_bytes, count_sample, trial);
	}
}

static bool map_own_buffer(struct host *host, struct mapped_buffer *buffer, GError **error)
{
	uint64_t next_id = 0;

	while (map_next_buffer(host, &next_id, buffer, error)) {
		if (!buffer->memory)
			return fail(error, "this domain got no buffer; see \"xl dmesg\"");
		if (buffer->layout.domid == host_own_domid(host))
			return true;
		profiler_unmap_buffer(host, buffer);
	}
	return false;
}

static bool run_trial(struct host *host, const struct source_options *options, struct trial *trial,
		      char **finding_ret)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Source) source = source_create(host, options, &error);
	struct mapped_buffer buffer = {};

	/* Other domains get no buffer, so that nothing of theirs is read. */
	if (source &&
	    (profiler_open(host, 0) || profiler_attach(host, host_own_domid(host), RING_PAGES)))
		set_error(&error, ERROR_FAILED, "Xen has no memory for a buffer; free some");
	if (!error && map_own_buffer(host, &buffer, &error) && source_start(source, host, &error))
		work_and_count(&buffer, trial);
	profiler_unmap_buffer(host, &buffer);
	profiler_close(host);

	if (!error && trial->all_hits < ENOUGH_SAMPLES)
		set_error(&error, ERROR_FAILED,
			  "only %" PRIu64 " samples in %d s; try again while dom0 is less busy",
			  trial->all_hits, MAX_SECONDS);
	if (error)
		*finding_ret = g_strdup(error->message);
	return !error;
}

bool try_split(struct host *host, const char *source, char **finding_ret)
{
	const struct source_options options = { .wanted = source, .rate = RATE };
	double shares[G_N_ELEMENTS(workers)];
	struct trial trial = {};
	bool is_close = true;

	if (!run_trial(host, &options, &trial, finding_ret))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(workers); i++) {
		shares[i] = 100.0 * trial.hits[i] / trial.all_hits;
		is_close &= fabs(shares[i] - workers[i].percent) <= MAX_POINTS_OFF;
	}
	*finding_ret =
		g_strdup_printf("a 50/30/20 split reads %.1f/%.1f/%.1f in %" PRIu64 " samples",
				shares[0], shares[1], shares[2], trial.all_hits);
	return is_close;
}

bool try_two_counters(struct host *host, char **finding_ret)
{
	const struct source_options options = {
		.wanted = "counters",
		.rate = RATE,
		.events = (char *[]){ "cycles:1000000", "cycles:3000000", NULL },
	};
	struct trial trial = {};
	double ratio, agreement;

	if (!run_trial(host, &options, &trial, finding_ret))
		return false;
	ratio = (double)trial.samples[0] / MAX(trial.samples[1], 1);
	agreement = (double)trial.weights[0] / MAX(trial.weights[1], 1);
	*finding_ret = g_strdup_printf(
		"periods of 1:3 give samples of %.2f:1, and cycles of %.3f:1", ratio, agreement);
	return fabs(ratio / 3 - 1) <= MAX_RATIO_OFF && fabs(agreement - 1) <= MAX_RATIO_OFF;
}

bool try_polling(struct host *host, char **finding_ret)
{
	g_autoptr(GPtrArray) domains = host_list_domains(host, NULL);
	unsigned int guests = 0, answers = 0;
	struct xenoprof2_peek peek;

	for (size_t i = 0; domains && i < domains->len; i++) {
		const struct domain *domain = domains->pdata[i];

		if (domain->domid == host_own_domid(host))
			continue;
		guests++;
		answers += !profiler_peek(host, domain->domid, 0, &peek) && peek.paging_levels;
	}
	*finding_ret =
		g_strdup_printf("the registers of %u of %u guests can be read", answers, guests);
	return domains && (answers || !guests);
}
