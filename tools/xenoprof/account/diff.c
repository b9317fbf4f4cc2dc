// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/diff.h"

#include <math.h>

#define warn(diff, ...) g_ptr_array_add((diff)->warnings, g_strdup_printf(__VA_ARGS__))

/* An event count has no upper limit, so the test takes this multiple of it as the whole. */
#define UNBOUNDED 1000

/* As a share of the host's CPUs.  Missing ticks below this limit hardly move a share. */
#define MAX_UNACCOUNTED_SHARE 0.02

/* Fewer samples than these never differ by more than noise. */
#define MIN_TESTED_SAMPLES 8

const char *const side_names[NR_SIDES] = { "old", "new" };
const char *const basis_names[] = { "share", "cpus", "rate" };

static bool is_same_event(const struct diff *diff)
{
	const char *kinds[NR_SIDES];

	for (enum side i = 0; i < NR_SIDES; i++) {
		const struct account *account = diff->sides[i].account;

		kinds[i] = account->session->events[account->columns.events[diff->sides[i].column]]
				   .kind;
	}
	return (kinds[OLD] && !g_strcmp0(kinds[OLD], kinds[NEW])) ||
	       !g_ascii_strcasecmp(diff_event(&diff->sides[OLD]), diff_event(&diff->sides[NEW]));
}

/* Chooses the first event that both sessions have, or else the first event of each. */
static void choose_event(struct diff *diff)
{
	struct diff_side *old = &diff->sides[OLD], *new = &diff->sides[NEW];

	for (old->column = 0; old->column < old->account->columns.count; old->column++)
		for (new->column = 0; new->column < new->account->columns.count; new->column++)
			if (is_same_event(diff))
				return;
	old->column = new->column = 0;
	warn(diff, "the sessions share no event, so this compares %s with %s; record both alike",
	     diff_event(old), diff_event(new));
}

/* A domain is matched by its name alone, since it has a new id after each boot. */
static struct diff_row *find_row(struct diff *diff, const struct row *row, GString *key)
{
	g_string_truncate(key, 0);
	for (size_t i = 0; i < diff->options->by.count; i++) {
		const struct cell *cell = &row->cells[diff->options->by.keys[i]];

		g_string_append_c(key, cell->is_known);
		if (cell->text)
			g_string_append_len(key, cell->text, strlen(cell->text) + 1);
		else if (cell->is_known)
			g_string_append_len(key, (const char *)&cell->number, sizeof(cell->number));
	}
	return dictionary_get(diff->by_keys, key->str, key->len);
}

static uint32_t side_event(const struct diff_side *side)
{
	return side->account->columns.events[side->column];
}

static bool samples_all_time(const struct account *account)
{
	return source_can(&account->session->info, SEES_HALTED_CPUS) &&
	       !account->ledger->is_metered && !account->total.lost && !account->total.filtered &&
	       !(account->ledger->whole.unaccounted >
		 MAX_UNACCOUNTED_SHARE * account->session->info.cpus);
}

static bool is_timed(const struct diff_side *side)
{
	return times_samples(side->account) &&
	       side_event(side) == side->account->ledger->time_event;
}

static enum basis choose_basis(const struct diff *diff)
{
	const struct diff_side *old = &diff->sides[OLD], *new = &diff->sides[NEW];

	if (diff->options->is_relative || !old->account->session->elapsed_ns ||
	    !new->account->session->elapsed_ns ||
	    (samples_all_time(old->account) && samples_all_time(new->account)))
		return BASIS_SHARE;
	return is_timed(old) && is_timed(new) ? BASIS_CPUS : BASIS_RATE;
}

/*
 * The factor that makes up for lost ticks, by their time, since ticks differ in length.  An idle
 * CPU's lost ticks count as idle.
 */
static double with_lost_ticks(const struct activity *sum)
{
	uint64_t lost = sum->counts[COUNT_LOST];

	if (!lost || !sum->work_ns || sum->domain->domid == IDLE_DOMID)
		return 1;
	return 1 + sum->missing_ns * lost / (lost + sum->counts[COUNT_FILTERED]) / sum->work_ns;
}

/* What a unit of weight adds to a row's figure, scaled so that lost samples show as no change. */
static double weight_factor(const struct diff *diff, const struct account *account,
			    const struct origin *origin)
{
	const struct usage *usage = ledger_usage(account->ledger, WHOLE_WINDOW,
						 session_domain(account->session, origin->domain));
	double with_lost = 1 + (double)usage->sum.counts[COUNT_LOST] / MAX(usage->sum.samples, 1);

	if (diff->basis == BASIS_SHARE)
		return 1;
	if (diff->basis == BASIS_RATE)
		return with_lost * 1e9 / account->session->elapsed_ns;
	if (origin->mode == MODE_IDLE)
		return fmax(usage->use.with_idle - usage->use.cpus, 0) /
		       usage->sum.weights[MODE_IDLE];
	return usage->use.per_weight *
	       (account->ledger->is_metered ? with_lost : with_lost_ticks(&usage->sum));
}

static void add_weight_sum(struct weight_sum *sum, struct weight_sum part)
{
	sum->weight += part.weight;
	sum->squares += part.squares;
}

static void add_side(struct diff *diff, enum side which)
{
	struct diff_side *side = &diff->sides[which];
	const struct account *account = side->account;
	g_autoptr(GString) key = g_string_new(NULL);

	for (size_t i = 0; i < account->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(account->buckets, struct bucket, i);
		struct diff_row *row;
		struct row *named;
		struct weight_sum scaled;
		double factor;

		if (bucket->origin->event != side_event(side))
			continue;
		factor = weight_factor(diff, account, bucket->origin);
		scaled = (struct weight_sum){ factor * bucket->amount.weight,
					      factor * factor * bucket->squares };
		add_weight_sum(&side->all, scaled);
		if (!bucket->is_selected)
			continue;
		named = row_set_find(&side->set, bucket->origin, bucket->address,
				     locate_bucket(account->session, bucket));
		row = find_row(diff, named, key);
		row->row = named;
		row->samples[which] += bucket->amount.samples;
		row->weights[which] += bucket->amount.weight;
		add_weight_sum(&row->weight_sums[which], scaled);
		add_weight_sum(&side->chosen, scaled);
		add_amount(&side->selected, bucket->amount);
	}
}

/*
 * Sets diff->wholes, and returns the figure that equals 100 points.  Time that has no samples
 * counts as if it had typical ones.
 */
static double find_wholes(struct diff *diff)
{
	double most = MAX(diff->sides[OLD].all.weight, diff->sides[NEW].all.weight), cpus = 0;

	for (enum side i = 0; diff->basis == BASIS_CPUS && i < NR_SIDES; i++)
		cpus = fmax(cpus, diff->sides[i].account->session->info.cpus);
	for (enum side i = 0; i < NR_SIDES; i++) {
		const struct diff_side *side = &diff->sides[i];
		double whole = cpus ? MAX(cpus, most) : UNBOUNDED * most;

		diff->wholes[i] = diff->options->is_relative ? side->chosen : side->all;
		if (diff->basis != BASIS_SHARE && side->all.weight)
			diff->wholes[i] = (struct weight_sum){ whole, side->all.squares * whole /
									      side->all.weight };
	}
	if (diff->basis == BASIS_SHARE)
		return 100;
	return cpus ?: diff->sides[OLD].all.weight ?: 1;
}

static void set_figures(const struct diff *diff, struct diff_row *row, enum side which)
{
	const struct diff_side *side = &diff->sides[which];
	double whole = diff->options->is_relative ?
			       side->selected.weight :
			       side->account->columns.totals[side->column].weight;

	row->percent[which] = 100 * row->weights[which] / whole;
	row->figures[which] =
		diff->basis == BASIS_SHARE ? row->percent[which] : row->weight_sums[which].weight;
}

static void test_rows(struct diff *diff)
{
	const GPtrArray *all = diff->by_keys->values;
	g_autofree double **values = g_new(double *, all->len);
	double hundred_points = find_wholes(diff);

	for (size_t i = 0; i < all->len; i++) {
		struct diff_row *row = all->pdata[i];

		set_figures(diff, row, OLD);
		set_figures(diff, row, NEW);
		row->change = 100 * (row->figures[NEW] - row->figures[OLD]) / hundred_points;
		row->corrected_p = row->p = compare_shares_exactly(row->weight_sums, diff->wholes);
		values[i] = &row->corrected_p;
	}
	apply_holm_correction(values, all->len);
	diff->compared = all->len;
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = *(void *const *)left, *b = *(void *const *)right;

	return b->is_significant - a->is_significant						 ?:
		       (fabs(a->change) < fabs(b->change)) - (fabs(a->change) > fabs(b->change)) ?:
		       (a->percent[NEW] < b->percent[NEW]) - (a->percent[NEW] > b->percent[NEW]);
}

static void choose_rows(struct diff *diff)
{
	const struct diff_options *options = diff->options;

	for (size_t i = 0; i < diff->compared; i++) {
		struct diff_row *row = diff->by_keys->values->pdata[i];

		row->is_significant = row->corrected_p <= options->alpha;
		diff->significant += row->is_significant;
		if ((row->is_significant || !options->only_significant) &&
		    fabs(row->change) >= options->threshold)
			g_ptr_array_add(diff->rows, row);
	}
	g_ptr_array_sort(diff->rows, compare_rows);
	if (options->limit && diff->rows->len > options->limit)
		g_ptr_array_set_size(diff->rows, options->limit);
}

static void compare_settings(struct diff *diff)
{
	const struct session_info *old = &diff->sides[OLD].account->session->info;
	const struct session_info *new = &diff->sides[NEW].account->session->info;

	if (g_strcmp0(old->source, new->source))
		warn(diff,
		     "the sources differ, %s and %s, and may see different work; record both alike",
		     old->source ?: "unknown", new->source ?: "unknown");
	if (old->cpus && new->cpus && old->cpus != new->cpus && !diff->options->is_relative &&
	    diff->basis == BASIS_SHARE)
		warn(diff,
		     "the hosts had %" PRIu64 " and %" PRIu64
		     " CPUs, so the same work has a different share; select it with filters, and add --relative",
		     old->cpus, new->cpus);
}

static bool check_side(struct diff *diff, enum side which, GError **error)
{
	const struct diff_side *side = &diff->sides[which];
	const struct account *account = side->account;

	if (!(diff->options->is_relative ? side->selected : account->columns.totals[side->column])
		     .samples)
		return fail(error, "%s has no sample %s; see its report", account->session->path,
			    account->columns.totals[side->column].samples ?
				    "that passes the filters" :
				    "to compare");
	for (size_t i = 0; i < account->warnings->len; i++)
		warn(diff, "%s session: %s", side_names[which],
		     (const char *)account->warnings->pdata[i]);
	if (account->total.filtered)
		warn(diff,
		     "%s session: %" PRIu64
		     " samples were filtered out while recording, and no row has their work; see its report",
		     side_names[which], account->total.filtered);
	if (images_without_lines(side->set.names))
		warn(diff, "%s session: no source lines for %s; give --symbol-path",
		     side_names[which], images_without_lines(side->set.names));
	add_finder_warnings(diff->warnings, account->options->symbols->finder);
	return true;
}

struct diff *diff_create(const struct account *old, const struct account *new,
			 const struct diff_options *options, GError **error)
{
	g_autoptr(Diff) diff = g_new(struct diff, 1);

	*diff = (struct diff){
		.options = options,
		.sides = { { .account = old }, { .account = new } },
		.rows = g_ptr_array_new(),
		.warnings = g_ptr_array_new_with_free_func(g_free),
		.by_keys = dictionary_create(sizeof(struct diff_row)),
	};
	choose_event(diff);
	diff->basis = choose_basis(diff);
	compare_settings(diff);
	for (enum side i = 0; i < NR_SIDES; i++) {
		struct diff_side *side = &diff->sides[i];

		row_set_init(&side->set, side->account->session, &options->by,
			     &side->account->columns, side->account->options->symbols);
		side->set.hides_versions = true;
		add_side(diff, i);
	}
	if (!check_side(diff, OLD, error) || !check_side(diff, NEW, error))
		return NULL;
	test_rows(diff);
	choose_rows(diff);
	return g_steal_pointer(&diff);
}

void add_to_comparison(const struct diff *diff, struct comparison *comparison, enum side side,
		       const struct origin *origin, struct amount amount)
{
	double weight = amount.weight * weight_factor(diff, diff->sides[side].account, origin);

	add_weight_sum(&comparison->weight_sums[side],
		       (struct weight_sum){ weight, weight * weight / MAX(amount.samples, 1) });
	comparison->samples += amount.samples;
}

void add_comparisons(struct comparison *sum, const struct comparison *part)
{
	add_weight_sum(&sum->weight_sums[OLD], part->weight_sums[OLD]);
	add_weight_sum(&sum->weight_sums[NEW], part->weight_sums[NEW]);
	sum->samples += part->samples;
}

double comparison_figure(const struct diff *diff, const struct comparison *comparison,
			 enum side side)
{
	double figure = comparison->weight_sums[side].weight *
			(diff->basis == BASIS_SHARE ? 100 / diff->wholes[side].weight : 1);

	return isfinite(figure) ? figure : 0;
}

void test_comparisons(const struct diff *diff, GArray *comparisons)
{
	struct comparison *all = (struct comparison *)comparisons->data;
	g_autofree double **values = g_new(double *, comparisons->len);
	size_t count = 0;

	for (size_t i = 0; i < comparisons->len; i++) {
		all[i].p = 1;
		if (all[i].samples < MIN_TESTED_SAMPLES)
			continue;
		all[i].p = compare_shares_exactly(all[i].weight_sums, diff->wholes);
		values[count++] = &all[i].p;
	}
	apply_holm_correction(values, count);
	for (size_t i = 0; i < comparisons->len; i++)
		all[i].is_significant = all[i].p <= diff->options->alpha;
}

void diff_destroy(struct diff *diff)
{
	for (enum side i = 0; i < NR_SIDES; i++)
		row_set_deinit(&diff->sides[i].set);
	dictionary_destroy(diff->by_keys);
	g_ptr_array_unref(diff->warnings);
	g_ptr_array_unref(diff->rows);
	g_free(diff);
}
