// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/timeline.h"

static double *selected_weights(const struct timeline *timeline, const struct domain *domain,
				uint32_t step)
{
	const uint32_t key[] = { step, domain->key };

	return dictionary_get(timeline->selected, key, sizeof(key));
}

static void add_weight(struct timeline *timeline, const struct stack *stack, uint32_t step,
		       double weight)
{
	const struct account *account = timeline->account;
	const struct origin *origin = stack->leaf->origin;

	if (stack->leaf->is_selected && origin->event == account->ledger->time_event &&
	    origin->mode != MODE_IDLE)
		selected_weights(timeline, session_domain(account->session, origin->domain),
				 step)[MIN(origin->mode, LAYER_UNSAMPLED)] += weight;
}

static void add_cell(struct timeline *timeline, const struct stack_cell *cell)
{
	size_t span = timeline->account->stacks->steps_per_cell;
	size_t end = MIN(cell->first_step + span, timeline->steps);

	for (size_t step = cell->first_step; step < end; step++)
		add_weight(timeline, cell->stack, step,
			   cell->amount.weight / (end - cell->first_step));
}

/* Work that the source cannot sample has no cells, but the ledger has it for each step. */
static void add_unseen(struct timeline *timeline, const struct stack *stack)
{
	const struct account *account = timeline->account;
	const struct domain *domain = session_domain(account->session, stack->leaf->origin->domain);

	for (size_t step = 0; step < timeline->steps; step++)
		add_weight(timeline, stack, step,
			   ledger_usage(account->ledger, step, domain)->unseen_weight);
}

void timeline_init(struct timeline *timeline, const struct account *account)
{
	const struct stack_table *table = account->stacks;
	bool has_times =
		account->session->elapsed_ns &&
		(account->total.untimed < account->total.taken || account->vcpus->known_ns);

	*timeline = (struct timeline){ account, has_times ? account->ledger->grid.count : 0,
				       dictionary_create(NR_LAYERS * sizeof(double)) };
	if (takes_whole_domains(account->options->filter))
		return;
	for (size_t i = 0; i < table->stacks->len; i++) {
		const struct stack *stack = table->stacks->pdata[i];

		add_weight(timeline, stack, WHOLE_WINDOW, stack->amount.weight);
		if (stack->leaf->origin->mode == MODE_UNSEEN)
			add_unseen(timeline, stack);
	}
	for (size_t i = 0; i < table->cells->values->len; i++)
		add_cell(timeline, table->cells->values->pdata[i]);
}

void timeline_deinit(struct timeline *timeline)
{
	dictionary_destroy(timeline->selected);
}

struct layers timeline_layers(const struct timeline *timeline, const struct domain *domain,
			      uint32_t step)
{
	const struct usage *usage = ledger_usage(timeline->account->ledger, step, domain);
	const struct cpu_use *use = &usage->use;
	double scale =
		step != WHOLE_WINDOW && use->cpus > 0 ? usage->unclamped_cpus / use->cpus : 1;
	struct layers layers;

	for (size_t layer = 0; layer < NR_LAYERS; layer++) {
		if (!takes_whole_domains(timeline->account->options->filter))
			layers.cpus[layer] =
				selected_weights(timeline, domain, step)[layer] * use->per_weight;
		else
			layers.cpus[layer] =
				layer == LAYER_UNSAMPLED ? use->unknown : use->modes[layer];
		layers.cpus[layer] = fmax(scale * layers.cpus[layer], 0);
	}
	return layers;
}
