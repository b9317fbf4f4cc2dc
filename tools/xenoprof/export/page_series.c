// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/page_series.h"

#include "util/text.h"

/* Figures are integers, in units of 1/UNITS_PER_CPU of a CPU. */
#define UNITS_PER_CPU 10000

static long long units(double cpus)
{
	return isfinite(cpus) ? llround(CLAMP(cpus, 0, 1e9) * UNITS_PER_CPU) : 0;
}

void set_page_steps(json_t *page, const struct timeline *timeline)
{
	const struct account *account = timeline->account;
	const struct ledger *ledger = account->ledger;
	json_t *covered = json_array(), *known = json_array(), *idle = json_array();

	for (size_t step = 0; step < timeline->steps; step++) {
		json_array_append_new(covered,
				      json_integer(ledger->intervals[step].covered_ns / 1000));
		json_array_append_new(
			known, json_integer(account->vcpus->known_in_intervals[step] / 1000));
		json_array_append_new(idle, json_integer(units(ledger->intervals[step].idle)));
	}
	json_set(page, "steps", json_integer(timeline->steps));
	json_set(page, "originMs", json_integer(ledger->grid.origin_ns / 1000000));
	json_set(page, "stepMs", json_integer(ledger->grid.interval_ns / 1000000));
	json_set(page, "stepsPerCell", json_integer(account->stacks->steps_per_cell));
	json_set(page, "coveredUs", covered);
	json_set(page, "knownUs", known);
	json_set(page, "idleSeries", idle);
}

static void write_step(FILE *out, const struct timeline *timeline, const struct domain *domain,
		       uint32_t step)
{
	const struct vcpu_ledger *vcpus = timeline->account->vcpus;
	const struct layers layers = timeline_layers(timeline, domain, step);
	const struct vcpu_use *use = vcpu_use_in(vcpus, step, domain->key);
	const double times_ns[] = { use->ns[VCPU_RUNNABLE], use->ns[VCPU_CAPPED],
				    runstate_ns(use, RUNSTATE_BLOCKED), use->ns[VCPU_ON_DISK],
				    use->ns[VCPU_ON_NETWORK] };

	for (size_t layer = 0; layer < NR_LAYERS; layer++)
		fprintf(out, "%lld,", units(layers.cpus[layer]));
	for (size_t i = 0; i < G_N_ELEMENTS(times_ns); i++)
		fprintf(out, "%lld,", units(times_ns[i] / vcpus->known_in_intervals[step]));
}

/* Each array ends with a 0, since JSON allows no trailing comma. */
void write_domain_series(FILE *out, const struct timeline *timeline, const GPtrArray *domains)
{
	for (size_t i = 0; i < domains->len; i++)
		for (size_t step = 0; step < timeline->steps; step++)
			write_step(out, timeline, domains->pdata[i], step);
	fputc('0', out);
}

void write_holder_series(FILE *out, const struct timeline *timeline)
{
	const GPtrArray *all = timeline->account->vcpus->holders_in_intervals->values;

	for (size_t i = 0; i < all->len; i++) {
		const struct interval_holder *holder = all->pdata[i];

		fprintf(out, "%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%.0f,", holder->interval,
			holder->domain, holder->holder, holder->weight / 1000);
	}
	fputc('0', out);
}

static void write_cell(FILE *out, const struct account *account, uint32_t step,
		       const struct page_node *node, struct amount amount)
{
	if (node && amount.weight)
		fprintf(out, "%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",", step, node->id,
			amount.samples, weight_as_count(account, amount.weight));
}

/* Work that the source cannot sample has no timestamps, but the ledger has it for each step. */
static void write_unseen_cells(FILE *out, const struct timeline *timeline,
			       const struct stack *stack, const struct page_node *node)
{
	const struct account *account = timeline->account;
	const struct domain *domain = session_domain(account->session, stack->leaf->origin->domain);

	for (size_t step = 0; step < timeline->steps; step++)
		write_cell(out, account, step, node,
			   (struct amount){
				   0, ledger_usage(account->ledger, step, domain)->unseen_weight });
}

void write_cell_series(FILE *out, const struct timeline *timeline, GHashTable *nodes)
{
	const struct stack_table *table = timeline->account->stacks;

	for (size_t i = 0; timeline->steps && i < table->cells->values->len; i++) {
		const struct stack_cell *cell = table->cells->values->pdata[i];

		write_cell(out, timeline->account, cell->first_step,
			   g_hash_table_lookup(nodes, cell->stack), cell->amount);
	}
	for (size_t i = 0; i < table->stacks->len; i++) {
		const struct stack *stack = table->stacks->pdata[i];

		if (stack->leaf->origin->mode == MODE_UNSEEN)
			write_unseen_cells(out, timeline, stack, g_hash_table_lookup(nodes, stack));
	}
	fputc('0', out);
}
