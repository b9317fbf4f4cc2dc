// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Giving each piece its counts.  Of a span that is cut, a domain's measured time goes where
 * its samples are, and what has no sample goes where the samples leave room for it.
 */
#include <math.h>

#include "account/pieces.h"
#include "util/dictionary.h"

/* Where the number is unknown, the room is all but the same everywhere. */
#define MANY_CPUS 1e9

/* The pieces that a run of spans went into. */
struct block {
	struct pieces *pieces;
	size_t first, count;
	double *host_room; /* By piece, in ns: what the CPUs' time has left. */
	double *rooms, *parts; /* Likewise, for the domain at hand. */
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

/* In proportion to @measures, or if they are all 0 to the pieces' lengths.  None is lost. */
static void deal(const struct block *block, const struct domain *domain, enum count count,
		 uint64_t total, const double *measures)
{
	double whole = sum_of(measures, block->count), passed = 0;
	bool by_length = !(whole > 0);
	uint64_t dealt = 0;

	for (size_t i = 0; by_length && i < block->count; i++)
		whole += block_piece(block, i)->covered_ns;
	for (size_t i = 0; total && i < block->count; i++) {
		uint64_t due = total;

		passed += by_length ? block_piece(block, i)->covered_ns : measures[i];
		if (i + 1 < block->count)
			due = CLAMP((uint64_t)llround(total * (passed / whole)), dealt, total);
		block_activity(block, i, domain)->counts[count] += due - dealt;
		dealt = due;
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

/* Leaves in rooms what the stored samples leave of the domain's vCPUs. */
static void deal_awake(const struct block *block, const struct domain *domain,
		       const uint64_t *counts)
{
	double stored = 0, weight = 0, sampled_ns, left_ns, room_ns;

	for (size_t i = 0; i < block->count; i++) {
		stored += block_activity(block, i, domain)->samples;
		weight += work_weight(block_activity(block, i, domain));
	}
	sampled_ns = counts[COUNT_AWAKE_NS] * stored /
		     MAX(stored + counts[COUNT_LOST] + counts[COUNT_FILTERED], 1);
	for (size_t i = 0; i < block->count; i++) {
		double most_ns = capacity_ns(block_piece(block, i), domain);
		double share = weight ? work_weight(block_activity(block, i, domain)) / weight : 0;

		block->parts[i] = MIN(sampled_ns * share, most_ns);
		block->rooms[i] = most_ns - block->parts[i];
	}

	left_ns = MAX(counts[COUNT_AWAKE_NS] - sum_of(block->parts, block->count), 0);
	room_ns = sum_of(block->rooms, block->count);
	for (size_t i = 0; room_ns > 0 && i < block->count; i++)
		block->parts[i] += left_ns * block->rooms[i] / room_ns;
	deal(block, domain, COUNT_AWAKE_NS, counts[COUNT_AWAKE_NS], block->parts);
}

static void deal_to_domain(const struct block *block, const struct domain *domain,
			   const uint64_t *counts)
{
	const struct pieces *pieces = block->pieces;

	if (pieces->timing == TIMING_METERED)
		deal_awake(block, domain, counts);

	/* A timer's tick gives a sample on each CPU, so the missing ones fill the host's room. */
	for (size_t i = 0; pieces->timing != TIMING_METERED && i < block->count; i++) {
		const struct piece *piece = block_piece(block, i);

		block->rooms[i] =
			piece->host_ns && source_can(&pieces->part->info, SEES_HALTED_CPUS) ?
				block->host_room[i] :
				MAX(capacity_ns(piece, domain) -
					    block_activity(block, i, domain)->work_ns,
				    0);
	}
	deal(block, domain, COUNT_LOST, counts[COUNT_LOST], block->rooms);
	deal(block, domain, COUNT_FILTERED, counts[COUNT_FILTERED], block->rooms);

	for (size_t i = 0; i < block->count; i++)
		block->parts[i] = block_activity(block, i, domain)->samples;
	deal(block, domain, COUNT_THROTTLED, counts[COUNT_THROTTLED], block->parts);
}

static void measure_host_room(const struct block *block)
{
	for (size_t i = 0; i < block->count; i++) {
		const struct piece *piece = block_piece(block, i);
		double room_ns = capacity_ns(piece, NULL);

		for (const struct activity *a = piece->activities; a; a = a->next)
			room_ns -= a->work_ns + a->idle_ns + a->counts[COUNT_AWAKE_NS];
		block->host_room[i] = MAX(room_ns, 0);
	}
}

static const struct domain *domain_of_gain(const struct pieces *pieces, const struct gain *gain)
{
	return part_domain(pieces->session, pieces->part, gain->domain);
}

static void share_out_span(struct pieces *pieces, size_t first, size_t count)
{
	const struct span_list *spans = pieces->part->spans;
	const struct span *span = span_at(spans, piece_at(pieces, first)->first_span);
	g_autofree double *scratch = g_new(double, 3 * count);
	const struct block block = { pieces,  first,	       count,
				     scratch, scratch + count, scratch + 2 * count };
	g_autoptr(Dictionary) sums = dictionary_create(sizeof(struct activity));

	for (size_t i = 0; i < span->nr_gains; i++) {
		const struct gain *gain = gain_at(spans, span, i);
		struct activity *sum = dictionary_get(sums, &gain->domain, sizeof(gain->domain));

		sum->domain = domain_of_gain(pieces, gain);
		for (enum count c = 0; c < NR_COUNTS; c++)
			sum->counts[c] += gain->counts[c];
	}

	measure_host_room(&block);
	for (size_t i = 0; i < sums->values->len; i++) {
		const struct activity *sum = sums->values->pdata[i];

		if (sum->domain)
			deal_to_domain(&block, sum->domain, sum->counts);
	}
	measure_host_room(&block);
	for (size_t i = 0; i < sums->values->len; i++) {
		const struct activity *sum = sums->values->pdata[i];

		if (sum->domain)
			deal(&block, sum->domain, COUNT_ASLEEP_NS, sum->counts[COUNT_ASLEEP_NS],
			     block.host_room);
	}

	for (size_t i = 0; i < count; i++)
		for (struct activity *a = block_piece(&block, i)->activities; a; a = a->next)
			a->missing_ns = pieces->tick_ns[block_piece(&block, i)->first_span] *
					(a->counts[COUNT_LOST] + a->counts[COUNT_FILTERED]);
}

static void add_whole_spans(struct pieces *pieces, size_t index)
{
	const struct piece *piece = piece_at(pieces, index);

	for (size_t s = piece->first_span; s < piece->first_span + piece->nr_spans; s++) {
		const struct span *span = span_at(pieces->part->spans, s);

		for (size_t i = 0; i < span->nr_gains; i++) {
			const struct gain *gain = gain_at(pieces->part->spans, span, i);
			const struct domain *domain = domain_of_gain(pieces, gain);
			struct activity *activity;

			if (!domain)
				continue;
			activity = piece_activity(pieces, index, domain);
			for (enum count c = 0; c < NR_COUNTS; c++)
				activity->counts[c] += gain->counts[c];
			activity->missing_ns += pieces->tick_ns[s] * (gain->counts[COUNT_LOST] +
								      gain->counts[COUNT_FILTERED]);
		}
	}
}

/* The samples together stand for their ticks, and each for its weight's share of those. */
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
