// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorting the rows of a report. */
#include "account/rows.h"
#include "util/compare.h"
#include "util/relay.h"

static int compare_by(const struct row *a, const struct row *b, enum key key)
{
	return compare_cells(&a->cells[key], &b->cells[key]);
}

struct sorting {
	const struct key_list *order;
	struct key_list ties; /* The rows' keys, in the order of enum key. */
	int sign;
};

/* Most comparisons need only these fields, and so do not touch the row. */
struct ranked {
	double share;
	uint64_t samples;
	/* The cell that breaks ties.  Consecutive rows with equal cells share one pointer. */
	const struct cell *first;
	struct row *row;
};

static int compare_shares(const struct ranked *a, const struct ranked *b)
{
	return compare_numbers(b->share, a->share) ?: compare_numbers(b->samples, a->samples);
}

static int compare_ranked(const struct ranked *a, const struct ranked *b, enum key key)
{
	if (key == KEY_CPUS)
		return compare_numbers(b->row->cpus, a->row->cpus);
	return key == KEY_SAMPLES ? compare_shares(a, b) : compare_by(a->row, b->row, key);
}

static int compare_rows(const void *left, const void *right, void *data)
{
	const struct ranked *a = left, *b = right;
	const struct sorting *sorting = data;
	int order = 0;

	for (size_t i = 0; i < sorting->order->count && !order; i++)
		order = compare_ranked(a, b, sorting->order->keys[i]);
	order = order ?: compare_shares(a, b) ?: compare_cells(a->first, b->first);
	for (size_t i = 1; i < sorting->ties.count && !order; i++)
		order = compare_by(a->row, b->row, sorting->ties.keys[i]);
	return sorting->sign * order;
}

struct ranking {
	struct ranked *next, *end;
};

static void sort_ranking(void *sorting, void *data)
{
	const struct ranking *ranking = data;

	g_qsort_with_data(ranking->next, ranking->end - ranking->next, sizeof(struct ranked),
			  compare_rows, sorting);
}

/* Two threads each sort a half. */
static void sort_ranks(struct ranked *ranks, struct sorting *sorting, GPtrArray *rows)
{
	struct ranking a = { ranks, ranks + rows->len / 2 }, b = { a.end, ranks + rows->len };
	struct relay *relay = relay_create(sizeof(b), sort_ranking, sorting);

	relay_give(relay, memcpy(relay_take(relay), &b, sizeof(b)));
	sort_ranking(sorting, &a);
	relay_finish(relay);
	for (size_t i = 0; i < rows->len; i++) {
		bool takes_b = a.next == a.end ||
			       (b.next < b.end && compare_rows(b.next, a.next, sorting) < 0);

		rows->pdata[i] = (takes_b ? b.next++ : a.next++)->row;
	}
}

void row_set_sort(struct row_set *set, const struct key_list *order, bool reverse)
{
	g_autofree struct ranked *ranks = g_new(struct ranked, set->rows->len);
	struct sorting sorting = { .order = order, .sign = reverse ? -1 : 1 };

	for (enum key key = 0; key < NR_KEYS; key++)
		if (keys_contain(set->by, key))
			sorting.ties.keys[sorting.ties.count++] = key;
	for (size_t i = 0; i < set->rows->len; i++) {
		struct row *row = set->rows->pdata[i];
		const struct cell *first = &row->cells[sorting.ties.keys[0]];

		if (i && !compare_cells(first, ranks[i - 1].first))
			first = ranks[i - 1].first;
		ranks[i] = (struct ranked){ row_percent(set, row), row->samples, first, row };
	}
	if (set->rows->len)
		sort_ranks(ranks, &sorting, set->rows);
}
