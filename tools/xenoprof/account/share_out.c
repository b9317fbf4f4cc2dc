// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives each piece its counts.  Where a span is cut, a domain's measured time goes to the pieces
 * that have its samples, and its time without samples goes to those with CPU time to spare.
 */
#include <math.h>

#include "account/events.h"
#include "account/pieces.h"
#include "util/dictionary.h"

/* Stands in for an unknown number of CPUs, so that all pieces have about equal spare capacity. */
#define MANY_CPUS 1e9

/* The pieces that a run of spans went into. */
struct block {
	struct pieces *pieces;
	size_t first, count;
	/* By piece: the CPU time that is not yet assigned; negative if too much is. */
	double *host_spare_ns;
	double *spare_ns, *parts; /* Scratch arrays by piece, in ns, for the current domain. */
};

/* One domain's counts in the span, and its time by piece, in ns. */
struct share {
	const struct domain *domain;
	uint64_t counts[NR_COUNTS];
	double *sampled, *unsampled;
};

static struct piece *block_piece(const struct block *block, size_t i)
{
	return piece_at(block->pieces, block->first + i);
}

static struct activity *block_activity(const struct block *block, size_t i,
				       const struct domain *domain)
{
	return piece_activity(block->pieces, block->first + i, domain);
}

static double sum_of(const double *values, size_t count)
{
	double sum = 0;

	while (count--)
		sum += values[count];
	return sum;
}

/*
 * Distributes @total among the pieces in proportion to @measures, or to their lengths if the
 * measures are all 0.  Rounding loses nothing.
 */
static void distribute(const struct block *block, const struct domain *domain, enum count count,
		       uint64_t total, const double *measures)
{
	double whole = sum_of(measures, block->count), passed = 0;
	bool by_length = !(whole > 0);
	uint64_t given = 0;

	for (size_t i = 0; by_length && i < block->count; i++)
		whole += block_piece(block, i)->covered_ns;
	for (size_t i = 0; total && i < block->count; i++) {
		uint64_t due = total;

		passed += by_length ? block_piece(block, i)->covered_ns : measures[i];
		if (i + 1 < block->count)
			due = CLAMP((uint64_t)llround(total * (passed / whole)), given, total);
		block_activity(block, i, domain)->counts[count] += due - given;
		given = due;
	}
}

static double capacity_ns(const struct piece *piece, const struct domain *domain)
{
	double host_ns = piece->host_ns ?: piece->covered_ns * MANY_CPUS;

	return domain && domain->vcpus ? MIN(host_ns, piece->covered_ns * domain->vcpus) : host_ns;
}

static double work_weight(const struct activity *activity)
{
	return activity->weights[MODE_XEN] + activity->weights[MODE_KERNEL] +
	       activity->weights[MODE_USER];
}

/* Places the measured time that has samples, in proportion to their weights. */
static void place_sampled(const struct block *block, const struct share *share)
{
	const uint64_t *counts = share->counts;
	double stored = 0, weight = 0, sampled_ns;

	for (size_t i = 0; i < block->count; i++) {
		stored += block_activity(block, i, share->domain)->samples;
		weight += work_weight(block_activity(block, i, share->domain));
	}
	sampled_ns = counts[COUNT_AWAKE_NS] * stored /
		     MAX(stored + counts[COUNT_LOST] + counts[COUNT_FILTERED], 1);

	/* Periods that are times give the exact figure.  The rest may be a vCPU without samples. */
	if (weight > stored && is_clock_event(block->pieces->session, block->pieces->time_event))
		sampled_ns = MIN(weight, counts[COUNT_AWAKE_NS]);
	for (size_t i = 0; i < block->count; i++) {
		const struct activity *activity = block_activity(block, i, share->domain);

		if (block->pieces->timing != TIMING_METERED)
			share->sampled[i] = activity->work_ns + activity->idle_ns;
		else if (weight)
			share->sampled[i] = MIN(sampled_ns * work_weight(activity) / weight,
						capacity_ns(block_piece(block, i), share->domain));
	}
}

/*
 * Sets spare_ns to the time that the domain's vCPUs have left, capped by @limits if given.  Returns
 * the sum.
 */
static double measure_spare_time(const struct block *block, const struct share *share,
				 const double *limits)
{
	for (size_t i = 0; i < block->count; i++) {
		double free_ns = capacity_ns(block_piece(block, i), share->domain) -
				 share->sampled[i] - share->unsampled[i];

		block->spare_ns[i] = MAX(limits ? MIN(free_ns, limits[i]) : free_ns, 0);
	}
	return sum_of(block->spare_ns, block->count);
}

/* Uses first the pieces where the host has spare time too, and then any where the vCPUs do. */
static void place_unsampled(const struct block *block, const struct share *share)
{
	const uint64_t *counts = share->counts;
	double left_ns = block->pieces->timing == TIMING_METERED ?
				 counts[COUNT_AWAKE_NS] - sum_of(share->sampled, block->count) :
				 block->pieces->tick_ns[block_piece(block, 0)->first_span] *
					 (counts[COUNT_LOST] + counts[COUNT_FILTERED]);
	double free_ns = measure_spare_time(block, share, block->host_spare_ns);

	for (size_t i = 0; left_ns > 0 && free_ns > 0 && i < block->count; i++)
		share->unsampled[i] = block->spare_ns[i] * MIN(left_ns / free_ns, 1);
	left_ns -= free_ns;
	free_ns = measure_spare_time(block, share, NULL);
	for (size_t i = 0; left_ns > 0 && free_ns > 0 && i < block->count; i++)
		share->unsampled[i] += block->spare_ns[i] * left_ns / free_ns;
}

/*
 * Moves some of the domain's @times out of the pieces that have more than their CPUs could run.
 * The excess would otherwise be clamped, and adjacent windows would not add up.
 */
static void move_excess(const struct block *block, const struct share *share, double *times)
{
	double free_ns = measure_spare_time(block, share, block->host_spare_ns), over_ns, moved_ns;

	for (size_t i = 0; i < block->count; i++)
		block->parts[i] = CLAMP(-block->host_spare_ns[i], 0, times[i]);
	over_ns = sum_of(block->parts, block->count);
	moved_ns = MIN(over_ns, free_ns);
	for (size_t i = 0; moved_ns > 0 && i < block->count; i++) {
		double change_ns =
			moved_ns * (block->spare_ns[i] / free_ns - block->parts[i] / over_ns);

		times[i] = MAX(times[i] + change_ns, 0);
		block->host_spare_ns[i] -= change_ns;
	}
}

static void measure_host_spare_time(const struct block *block, const GPtrArray *shares)
{
	for (size_t i = 0; i < block->count; i++) {
		block->host_spare_ns[i] = capacity_ns(block_piece(block, i), NULL);
		for (size_t s = 0; s < shares->len; s++) {
			const struct share *share = shares->pdata[s];

			block->host_spare_ns[i] -= share->sampled[i] + share->unsampled[i];
		}
	}
}

static void place_times(const struct block *block, const GPtrArray *shares)
{
	struct share **first = (struct share **)shares->pdata;

	for (size_t s = 0; s < shares->len; s++)
		place_sampled(block, first[s]);
	measure_host_spare_time(block, shares);
	for (size_t s = 0; s < shares->len; s++)
		place_unsampled(block, first[s]);
	measure_host_spare_time(block, shares);
	for (size_t s = 0; s < shares->len; s++)
		move_excess(block, first[s], first[s]->unsampled);
	for (size_t s = 0; block->pieces->timing == TIMING_METERED && s < shares->len; s++)
		move_excess(block, first[s], first[s]->sampled);
}

static void distribute_counts(const struct block *block, const struct share *share)
{
	const struct domain *domain = share->domain;
	const uint64_t *counts = share->counts;

	distribute(block, domain, COUNT_LOST, counts[COUNT_LOST], share->unsampled);
	distribute(block, domain, COUNT_FILTERED, counts[COUNT_FILTERED], share->unsampled);

	for (size_t i = 0; i < block->count; i++)
		block->parts[i] = share->sampled[i] + share->unsampled[i];
	distribute(block, domain, COUNT_AWAKE_NS, counts[COUNT_AWAKE_NS], block->parts);
	distribute(block, domain, COUNT_PROFILER_NS, counts[COUNT_PROFILER_NS], block->parts);
	for (size_t i = 0; i < block->count; i++)
		block->parts[i] = MAX(block->host_spare_ns[i], 0);
	distribute(block, domain, COUNT_ASLEEP_NS, counts[COUNT_ASLEEP_NS], block->parts);
	for (size_t i = 0; i < block->count; i++)
		block->parts[i] = block_activity(block, i, domain)->samples;
	distribute(block, domain, COUNT_THROTTLED, counts[COUNT_THROTTLED], block->parts);
}

static struct share *find_share(const struct block *block, struct dictionary *shares,
				const struct domain *domain)
{
	struct share *share = dictionary_get(shares, &domain->key, sizeof(domain->key));

	if (!share->domain) {
		share->domain = domain;
		share->sampled = dictionary_allocate(shares, 2 * block->count * sizeof(double));
		share->unsampled = share->sampled + block->count;
	}
	return share;
}

static const struct domain *domain_of_delta(const struct pieces *pieces,
					    const struct count_delta *delta)
{
	return part_domain(pieces->session, pieces->part, delta->domain);
}

/* Shares the counts of @totals, a list of activities, among some pieces of one span. */
static void share_among(struct pieces *pieces, size_t first, size_t count,
			const struct activity *totals)
{
	g_autofree double *scratch = g_new(double, 3 * count);
	const struct block block = { pieces,  first,	       count,
				     scratch, scratch + count, scratch + 2 * count };
	g_autoptr(Dictionary) shares = dictionary_create(sizeof(struct share));

	for (; totals; totals = totals->next) {
		struct share *share = find_share(&block, shares, totals->domain);

		for (enum count c = 0; c < NR_COUNTS; c++)
			share->counts[c] += totals->counts[c];
	}

	/* A domain with samples but no counts uses CPU time too. */
	for (size_t i = 0; i < count; i++)
		for (const struct activity *a = block_piece(&block, i)->activities; a; a = a->next)
			find_share(&block, shares, a->domain);
	place_times(&block, shares->values);
	for (size_t i = 0; i < shares->values->len; i++)
		distribute_counts(&block, shares->values->pdata[i]);

	for (size_t i = 0; i < count; i++)
		for (struct activity *a = block_piece(&block, i)->activities; a; a = a->next)
			a->missing_ns = pieces->tick_ns[block_piece(&block, i)->first_span] *
					(a->counts[COUNT_LOST] + a->counts[COUNT_FILTERED]);
}

static void merge_piece(struct pieces *into, const struct piece *piece)
{
	struct piece *sum = piece_at(into, into->list->len - 1);

	sum->first_span = piece->first_span;
	sum->covered_ns += piece->covered_ns;
	sum->host_ns += piece->host_ns;
	for (const struct activity *a = piece->activities; a; a = a->next) {
		struct activity *activity = piece_activity(into, into->list->len - 1, a->domain);

		activity->samples += a->samples;
		activity->work_ns += a->work_ns;
		activity->idle_ns += a->idle_ns;
		for (enum mode mode = 0; mode < NR_MODES; mode++)
			activity->weights[mode] += a->weights[mode];
	}
}

/*
 * Subtracts from @inside the counts beyond one edge of the window, which lies before piece @edge.
 * Only this edge is considered, so that the adjacent window computes the same split.
 */
static void take_outside(struct pieces *pieces, size_t first, size_t count, size_t edge,
			 const struct activity *totals, struct activity *inside)
{
	g_autoptr(GArray) list = g_array_new(false, true, sizeof(struct piece));
	g_autoptr(Dictionary) activities = dictionary_create(sizeof(struct activity));
	size_t outside = piece_at(pieces, edge)->interval == OUTSIDE_WINDOW;
	struct pieces halves = *pieces;

	halves.list = list;
	halves.activities = activities;
	for (size_t i = first; i < first + count; i++) {
		if (i == first || i == edge)
			g_array_set_size(list, list->len + 1);
		merge_piece(&halves, piece_at(pieces, i));
	}
	share_among(&halves, 0, 2, totals);

	for (; inside; inside = inside->next) {
		uint64_t *counts = piece_activity(&halves, outside, inside->domain)->counts;

		for (enum count c = 0; c < NR_COUNTS; c++) {
			uint64_t taken = MIN(inside->counts[c], counts[c]);

			inside->counts[c] -= taken;
			counts[c] -= taken;
		}
	}
}

/* Returns the span's deltas as an array of linked activities, or NULL if it has none. */
static struct activity *list_deltas(const struct pieces *pieces, size_t span_index)
{
	const struct span *span = span_at(pieces->part->spans, span_index);
	struct activity *list = g_new0(struct activity, span->nr_deltas);
	size_t count = 0;

	for (size_t i = 0; i < span->nr_deltas; i++) {
		const struct count_delta *delta = span_delta_at(pieces->part->spans, span, i);

		if (!(list[count].domain = domain_of_delta(pieces, delta)))
			continue;
		memcpy(list[count].counts, delta->counts, sizeof(delta->counts));
		if (count++)
			list[count - 2].next = &list[count - 1];
	}
	if (!count)
		g_clear_pointer(&list, g_free);
	return list;
}

/* The window's share is computed first, so that it does not depend on a view's intervals. */
static void share_out_span(struct pieces *pieces, size_t first, size_t count)
{
	size_t span = piece_at(pieces, first)->first_span;
	bool has_before = piece_at(pieces, first)->interval == OUTSIDE_WINDOW;
	bool has_after = piece_at(pieces, first + count - 1)->interval == OUTSIDE_WINDOW;
	g_autofree struct activity *totals = list_deltas(pieces, span);
	g_autofree struct activity *inside = list_deltas(pieces, span);

	if (!totals || count == (size_t)has_before + has_after)
		return;
	if (has_before)
		take_outside(pieces, first, count, first + 1, totals, inside);
	if (has_after)
		take_outside(pieces, first, count, first + count - 1, totals, inside);
	share_among(pieces, first + has_before, count - has_before - has_after, inside);
}

static void add_whole_spans(struct pieces *pieces, size_t index)
{
	const struct piece *piece = piece_at(pieces, index);

	for (size_t s = piece->first_span; s < piece->first_span + piece->nr_spans; s++) {
		const struct span *span = span_at(pieces->part->spans, s);

		for (size_t i = 0; i < span->nr_deltas; i++) {
			const struct count_delta *delta =
				span_delta_at(pieces->part->spans, span, i);
			const struct domain *domain = domain_of_delta(pieces, delta);
			struct activity *activity;

			if (!domain)
				continue;
			activity = piece_activity(pieces, index, domain);
			for (enum count c = 0; c < NR_COUNTS; c++)
				activity->counts[c] += delta->counts[c];
			activity->missing_ns +=
				pieces->tick_ns[s] *
				(delta->counts[COUNT_LOST] + delta->counts[COUNT_FILTERED]);
		}
	}
}

/* All samples together stand for the time of their ticks, which they share by weight. */
static void scale_times(struct pieces *pieces)
{
	const GPtrArray *activities = pieces->activities->values;
	double scale = pieces->tick_sum ? pieces->tick_sum / pieces->weighted_tick_sum : 0;

	if (pieces->timing == TIMING_PERIODS)
		return;
	for (size_t i = 0; i < activities->len; i++) {
		struct activity *activity = activities->pdata[i];

		activity->work_ns *= pieces->timing == TIMING_METERED ? 0 : scale;
		activity->idle_ns *= pieces->timing == TIMING_METERED ? 0 : scale;
	}
}

void pieces_share_out(struct pieces *pieces)
{
	scale_times(pieces);
	for (size_t first = 0, end; first < pieces->list->len; first = end) {
		for (end = first + 1;
		     end < pieces->list->len && piece_at(pieces, end)->continues_span;)
			end++;
		if (end - first > 1)
			share_out_span(pieces, first, end - first);
		else if (piece_at(pieces, first)->interval != OUTSIDE_WINDOW)
			add_whole_spans(pieces, first);
	}
}
