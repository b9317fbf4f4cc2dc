// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/diff.h"

#include <math.h>

#define warn(diff, ...) g_ptr_array_add((diff)->warnings, g_strdup_printf(__VA_ARGS__))

const char *const side_names[NR_SIDES] = { "old", "new" };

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

/* The first that both have, or else the first of each. */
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

/* A domain goes by its name alone, since it has a new id after each boot. */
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

struct weighing {
	uint32_t event;
	uint64_t lightest, heaviest;
	double squares;
};

static void weigh_sample(void *context, const struct domain *domain G_GNUC_UNUSED,
			 const struct sample *sample)
{
	struct weighing *weighing = context;
	uint64_t weight = sample->period ?: 1;

	if (sample->event != weighing->event)
		return;
	weighing->squares += (double)weight * weight;
	weighing->lightest = MIN(weighing->lightest, weight);
	weighing->heaviest = MAX(weighing->heaviest, weight);
}

static void weigh_selected(void *context, const struct counted *counted)
{
	double weight = counted->sample->period ?: 1;

	((double *)context)[counted->bucket] += weight * weight;
}

static void add_mass(struct mass *sum, struct mass mass)
{
	sum->weight += mass.weight;
	sum->squares += mass.squares;
}

static void add_side(struct diff *diff, enum side which)
{
	struct diff_side *side = &diff->sides[which];
	const struct account *account = side->account;
	struct weighing weighing = { .event = account->columns.events[side->column],
				     .lightest = UINT64_MAX };
	g_autoptr(GString) key = g_string_new(NULL);
	g_autofree double *squares = NULL; /* By bucket, unless all samples weigh the same. */
	struct mass selected = {};

	session_read_samples(account->session, weigh_sample, &weighing);
	if (weighing.lightest < weighing.heaviest) {
		squares = g_new0(double, account->buckets->len);
		visit_selected_samples(account, weigh_selected, squares);
	}

	for (size_t i = 0; i < account->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(account->buckets, struct bucket, i);
		const struct mass mass = { bucket->weight,
					   squares ? squares[i] :
						     bucket->weight * weighing.heaviest };
		struct diff_row *row;
		struct row *named;

		if (!bucket->is_selected || bucket->key.event != weighing.event)
			continue;
		named = row_set_find(&side->set, &bucket->key,
				     locate_bucket(account->session, &bucket->key));
		row = find_row(diff, named, key);
		row->row = named;
		row->samples[which] += bucket->samples;
		add_mass(&row->masses[which], mass);
		add_mass(&selected, mass);
		side->selected += bucket->samples;
	}
	diff->wholes[which] = diff->options->is_relative ?
				      selected :
				      (struct mass){ account->columns.totals[side->column].weight,
						     weighing.squares };
}

static void test_rows(struct diff *diff)
{
	const GPtrArray *all = diff->by_keys->values;
	g_autofree double **values = g_new(double *, all->len);

	for (size_t i = 0; i < all->len; i++) {
		struct diff_row *row = all->pdata[i];

		for (enum side side = 0; side < NR_SIDES; side++)
			if (row->samples[side])
				row->percent[side] =
					100 * row->masses[side].weight / diff->wholes[side].weight;
		row->change = row->percent[NEW] - row->percent[OLD];
		row->corrected_p = row->p = compare_shares_exactly(row->masses, diff->wholes);
		values[i] = &row->corrected_p;
	}
	correct_for_many(values, all->len);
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
		     "the sources differ, %s and %s, and so may what they see; record both alike",
		     old->source ?: "unknown", new->source ?: "unknown");
	if (old->cpus && new->cpus && old->cpus != new->cpus && !diff->options->is_relative)
		warn(diff,
		     "the hosts had %" PRIu64 " and %" PRIu64
		     " CPUs, so the same work is another share; choose it with filters, and add --relative",
		     old->cpus, new->cpus);
}

static bool check_side(struct diff *diff, enum side which, GError **error)
{
	const struct diff_side *side = &diff->sides[which];
	const struct account *account = side->account;

	if (!diff->wholes[which].weight)
		return fail(error, "%s has no sample %s; see its report", account->session->path,
			    account->columns.totals[side->column].samples ?
				    "that passes the filters" :
				    "to compare");
	for (size_t i = 0; i < account->warnings->len; i++)
		warn(diff, "%s session: %s", side_names[which],
		     (const char *)account->warnings->pdata[i]);
	if (images_without_lines(side->set.names))
		warn(diff, "%s session: no source lines for %s; give --symbol-path",
		     side_names[which], images_without_lines(side->set.names));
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

void diff_destroy(struct diff *diff)
{
	for (enum side i = 0; i < NR_SIDES; i++)
		row_set_deinit(&diff->sides[i].set);
	dictionary_destroy(diff->by_keys);
	g_ptr_array_unref(diff->warnings);
	g_ptr_array_unref(diff->rows);
	g_free(diff);
}
