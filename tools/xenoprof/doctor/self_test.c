// SPDX-License-Identifier: GPL-2.0-or-later
#include "doctor/self_test.h"

#include <math.h>

#include "arch/native.h"
#include "host/guests.h"
#include "recorder/meter.h"
#include "subscriber/live_subscriber.h"

#define RATE 1999
#define INTERVAL_NS 250000000
#define ENOUGH_SAMPLES 5000
#define MAX_SECONDS 10
#define SPINS 2000

/* More than four standard errors, at ENOUGH_SAMPLES. */
#define MAX_POINTS_OFF 3
#define MAX_RATIO_OFF 0.05

#define COUNT_FOR_US 300000
#define MIN_GHZ 0.1
#define MAX_GHZ 10
#define MIN_IPC 0.01
#define MAX_IPC 10

/* The linker gives the bounds of a section whose name is an identifier. */
#define DEFINE_WORKER(name)                                                                  \
	extern const char __start_in_##name[], __stop_in_##name[];                           \
	static __attribute__((__noinline__, section("in_" #name))) void name(uint64_t until) \
	{                                                                                    \
		while (native_ticks() < until)                                               \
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

static void count_sample(void *context, G_GNUC_UNUSED const struct domain *domain,
			 const struct sample *sample)
{
	struct trial *trial = context;

	trial->samples[!!sample->event]++;
	trial->weights[!!sample->event] += sample->period;
	for (size_t i = 0; i < G_N_ELEMENTS(workers); i++) {
		if (!sample->event && sample->mode == MODE_USER &&
		    sample->ip >= (uintptr_t)workers[i].start &&
		    sample->ip < (uintptr_t)workers[i].end) {
			trial->hits[i]++;
			trial->all_hits++;
		}
	}
}

static enum verdict verdict_of(bool has_passed)
{
	return has_passed ? TRIAL_PASSED : TRIAL_FAILED;
}

static enum verdict explain(const GError *error, char **finding_ret)
{
	*finding_ret = g_strdup(error->message);
	return is_conflict(error) ? TRIAL_PUT_OFF : TRIAL_FAILED;
}

static bool work_and_count(struct subscriber *subscriber, struct live *live, struct trial *trial,
			   GError **error)
{
	static const int turns[] = { 0, 1, 0, 2, 0, 1, 0, 2, 0, 1 };
	int64_t deadline = g_get_monotonic_time() + MAX_SECONDS * G_USEC_PER_SEC;

	while (trial->all_hits < ENOUGH_SAMPLES && g_get_monotonic_time() < deadline && !*error) {
		for (size_t i = 0; i < G_N_ELEMENTS(turns); i++)
			workers[turns[i]].run(native_ticks() + native_ticks_a_millisecond());
		while (subscriber_step(subscriber, -1, 0, error) == GOT_PACKET)
			continue;
		if (live_advance(live))
			session_read_samples(live_session(live), count_sample, trial);
	}
	return !*error &&
	       (trial->all_hits >= ENOUGH_SAMPLES ||
		fail(error, "only %" PRIu64 " samples in %d s; try again while dom0 is less busy",
		     trial->all_hits, MAX_SECONDS));
}

/* Asks only for our own domain, so that nothing of other domains is read. */
static bool run_trial(struct host *host, const char *source, char **events, struct trial *trial,
		      GError **error)
{
	g_autofree char *domid = g_strdup_printf("%u", host_own_domid(host));
	const struct request request = {
		"doctor",
		source,
		REQUEST_IS_LIVE | REQUEST_NO_SYMBOLS | REQUEST_ENDS_WITH_SOURCE,
		.rate = RATE,
		.events = events,
		.domains = (char *[]){ domid, NULL }
	};
	struct live *live = live_create(INTERVAL_NS);
	struct subscriber *subscriber = subscribe_live(&request, live, -1, error);
	bool succeeded = subscriber && work_and_count(subscriber, live, trial, error);

	g_clear_pointer(&subscriber, subscriber_destroy);
	live_destroy(live);
	return succeeded;
}

enum verdict try_split(struct host *host, const char *source, char **finding_ret)
{
	double shares[G_N_ELEMENTS(workers)];
	g_autoptr(GError) error = NULL;
	struct trial trial = {};
	bool is_close = true;

	if (!run_trial(host, source, NULL, &trial, &error))
		return explain(error, finding_ret);
	for (size_t i = 0; i < G_N_ELEMENTS(workers); i++) {
		shares[i] = 100.0 * trial.hits[i] / trial.all_hits;
		is_close &= fabs(shares[i] - workers[i].percent) <= MAX_POINTS_OFF;
	}
	*finding_ret =
		g_strdup_printf("a 50/30/20 split reads %.1f/%.1f/%.1f in %" PRIu64 " samples",
				shares[0], shares[1], shares[2], trial.all_hits);
	return verdict_of(is_close);
}

enum verdict try_two_counters(struct host *host, const char *source, char **finding_ret)
{
	char *events[] = { "cycles:1000000", "cycles:3000000", NULL };
	g_autoptr(GError) error = NULL;
	struct trial trial = {};
	double ratio, agreement;

	if (!run_trial(host, source, events, &trial, &error))
		return explain(error, finding_ret);
	ratio = (double)trial.samples[0] / MAX(trial.samples[1], 1);
	agreement = (double)trial.weights[0] / MAX(trial.weights[1], 1);
	*finding_ret = g_strdup_printf(
		"periods of 1:3 give samples of %.2f:1, and cycles of %.3f:1", ratio, agreement);
	return verdict_of(fabs(ratio / 3 - 1) <= MAX_RATIO_OFF &&
			  fabs(agreement - 1) <= MAX_RATIO_OFF);
}

enum verdict try_counting(bool with_instructions, char **finding_ret)
{
	char *events[] = { CLOCK_EVENT, "cycles", with_instructions ? "instructions" : NULL, NULL };
	const struct request request = { "doctor", "auto", REQUEST_ONLY_COUNTS, .rate = 1,
					 .events = events };
	g_autoptr(GError) error = NULL;
	g_autoptr(Subscriber) subscriber = subscribe(NULL, &request, NULL, NULL, -1, &error);
	int64_t deadline = g_get_monotonic_time() + COUNT_FOR_US;
	struct received_reading *received;
	const uint64_t *counts;
	double ghz, ipc;

	while (subscriber && g_get_monotonic_time() < deadline)
		continue;
	if (!subscriber || !(received = subscriber_read(subscriber, &error)))
		return explain(error, finding_ret);

	counts = received->reading.total.counts;
	ghz = (double)counts[1] / MAX(counts[0], 1);
	ipc = (double)counts[2] / MAX(counts[1], 1);
	received_reading_free(received);
	if (with_instructions)
		*finding_ret = g_strdup_printf("%.2f GHz while awake, %.2f instructions a cycle",
					       ghz, ipc);
	else
		*finding_ret = g_strdup_printf("%.2f GHz while awake", ghz);
	return verdict_of(ghz > MIN_GHZ && ghz < MAX_GHZ &&
			  (!with_instructions || (ipc > MIN_IPC && ipc < MAX_IPC)));
}

enum verdict try_polling(struct host *host, char **finding_ret)
{
	g_autoptr(GPtrArray) domains = host_list_domains(host, NULL);
	unsigned int guests = 0, answers = 0;
	struct xenoprof2_peek peek;

	for (size_t i = 0; domains && i < domains->len; i++) {
		const struct domain *domain = domains->pdata[i];

		if (domain->domid == host_own_domid(host))
			continue;
		guests++;
		answers += !host_peek_vcpu(host, domain->domid, 0, &peek) && peek.paging_levels;
	}
	*finding_ret =
		g_strdup_printf("the registers of %u of %u guests can be read", answers, guests);
	return verdict_of(domains && (answers || !guests));
}
