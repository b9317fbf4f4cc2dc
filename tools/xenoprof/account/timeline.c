// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/timeline.h"

#define MAX_STEPS 120

/* With fewer, a step shows mostly chance. */
#define MIN_STEP_SAMPLES 40

static double *selected_weights(const struct timeline *timeline, const struct domain *domain,
				uint32_t step)
{
	const uint32_t key[] = { step, domain->key };

	return dictionary_get(timeline->selected, key, sizeof(key));
}

static void add_sample(void *context, const struct counted *counted)
{
	const struct timeline *timeline = context;
	enum mode mode = counted->sample->mode;
	size_t layer = mode == MODE_UNSEEN ? LAYER_UNSAMPLED : mode;

	if (counted->sample->event != timeline->ledger->time_event || mode == MODE_IDLE)
		return;
	selected_weights(timeline, counted->domain, WHOLE_WINDOW)[layer] += counted->amount.weight;
	if (counted->interval != WHOLE_WINDOW)
		selected_weights(timeline, counted->domain, counted->interval)[layer] +=
			counted->amount.weight;
}

void timeline_init(struct timeline *timeline, const struct account *account)
{
	const struct session *session = account->session;
	struct grid grid =
		divide_window(session, MIN(account->total.taken / MIN_STEP_SAMPLES, MAX_STEPS));
	bool has_times = session->elapsed_ns && account->total.untimed < account->total.taken;

	*timeline = (struct timeline){ .account = account,
				       .ledger = ledger_create(session, grid),
				       .steps = has_times ? grid.count : 0,
				       .selected = dictionary_create(NR_LAYERS * sizeof(double)) };
	visit_selected_samples(account, timeline->ledger, add_sample, timeline);
}

void timeline_deinit(struct timeline *timeline)
{
	dictionary_destroy(timeline->selected);
	ledger_destroy(timeline->ledger);
}

struct layers timeline_layers(const struct timeline *timeline, const struct domain *domain,
			      uint32_t step)
{
	const struct cpu_use *use = &ledger_usage(timeline->ledger, step, domain)->use;
	const double *weights = selected_weights(timeline, domain, step);
	struct layers layers;

	for (size_t layer = 0; layer < NR_LAYERS; layer++)
		layers.cpus[layer] = weights[layer] * use->per_weight;
	if (!takes_whole_domains(timeline->account->options->filter))
		return layers;

	for (enum mode mode = 0; mode < MODE_IDLE; mode++)
		layers.cpus[mode] = fmax(use->modes[mode], 0);
	layers.cpus[LAYER_UNSAMPLED] = fmax(use->unknown, 0);
	return layers;
}
