// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/timeline.h"

#define MAX_STEPS 120

/* With fewer, a step shows mostly chance. */
#define MIN_STEP_SAMPLES 40

static bool is_on_timeline(const struct timeline *timeline, const struct sample *sample)
{
	return !(sample->flags & SAMPLE_UNTIMED) &&
	       sample->event == timeline->account->columns.events[0];
}

static void note_time(void *context, const struct counted *counted)
{
	struct timeline *timeline = context;

	if (!is_on_timeline(timeline, counted->sample))
		return;
	timeline->first_ns = MIN(timeline->first_ns, counted->sample->time_ns);
	timeline->last_ns = MAX(timeline->last_ns, counted->sample->time_ns);
	timeline->samples++;
}

static void add_sample(void *context, const struct counted *counted)
{
	struct timeline *timeline = context;
	const struct sample *sample = counted->sample;
	struct amount *amounts = g_hash_table_lookup(timeline->amounts, counted->domain);
	double share = (double)(sample->time_ns - timeline->first_ns) /
		       (timeline->last_ns - timeline->first_ns);
	size_t step = MIN(share * timeline->steps, timeline->steps - 1);

	if (!is_on_timeline(timeline, sample) || sample->mode == MODE_IDLE)
		return;
	if (!amounts) {
		amounts = g_new0(struct amount, timeline->steps * MODE_IDLE);
		g_hash_table_insert(timeline->amounts, (void *)counted->domain, amounts);
	}
	amounts[step * MODE_IDLE + sample->mode].samples++;
	amounts[step * MODE_IDLE + sample->mode].weight += sample->period ?: 1;
}

void timeline_init(struct timeline *timeline, const struct account *account)
{
	uint64_t elapsed_ns = account->session->elapsed_ns;

	*timeline = (struct timeline){
		.account = account,
		.first_ns = UINT64_MAX,
		.amounts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	visit_selected_samples(account, note_time, timeline);

	/* An imported session's clock can start anywhere. */
	timeline->first_ns =
		MIN(timeline->first_ns, timeline->last_ns - MIN(timeline->last_ns, elapsed_ns));
	timeline->last_ns = MAX(timeline->last_ns, timeline->first_ns + elapsed_ns);
	if (!timeline->samples || timeline->last_ns == timeline->first_ns)
		return;
	timeline->steps = CLAMP(timeline->samples / MIN_STEP_SAMPLES, 1, MAX_STEPS);
	visit_selected_samples(account, add_sample, timeline);
}

void timeline_deinit(struct timeline *timeline)
{
	g_hash_table_unref(timeline->amounts);
}

const struct amount *timeline_of(const struct timeline *timeline, const struct domain *domain)
{
	return g_hash_table_lookup(timeline->amounts, domain);
}
