// SPDX-License-Identifier: GPL-2.0-or-later
/* Cutting a part into pieces, and counting samples into them.  share_out.c has the rest. */
#include "account/pieces.h"

#include "account/events.h"
#include "util/dictionary.h"

/* A tick's length is averaged over this many ticks, since at a low rate a span has one or none. */
#define MIN_TICKS 16

/* From @from_ns up to @until_ns, a domain's samples go to the same place. */
struct recent {
	uint64_t from_ns, until_ns;
	struct activity *activity;
	double tick_ns;
	uint32_t interval;
};

static enum timing find_timing(const struct session *session, const struct part *part,
			       uint32_t time_event)
{
	const struct span_list *spans = part->spans;

	if (part->first_ns == part->last_ns)
		return TIMING_NONE;
	for (size_t i = 0; i < spans->deltas->len; i++) {
		const struct count_delta *delta =
			&g_array_index(spans->deltas, struct count_delta, i);

		if (delta->counts[COUNT_AWAKE_NS] || delta->counts[COUNT_ASLEEP_NS])
			return TIMING_METERED;
	}
	for (size_t i = 0; i < spans->spans->len; i++)
		if (span_at(spans, i)->ticks)
			return TIMING_TICKS;
	if (!part->info.rate)
		return TIMING_NONE;
	if (is_clock_event(session, time_event))
		return TIMING_PERIODS;

	/* A guest's own view has no meter, and the rate is only what dom0 asked of the counters. */
	return source_can(&part->info, SEES_OTHER_DOMAINS) ? TIMING_RATE : TIMING_NONE;
}

/* Goes by the ticks that came, since a busy host delivers fewer than were asked for. */
static void measure_ticks(struct pieces *pieces)
{
	const struct span_list *spans = pieces->part->spans;
	double rate = pieces->part->info.rate, length_ns = 0, ticks = 0;
	size_t count = spans->spans->len;

	pieces->tick_ns = g_new(double, count);
	for (size_t i = 0, first = 0; i < count; i++) {
		length_ns += span_at(spans, i)->until_ns - span_at(spans, i)->from_ns;
		ticks += span_at(spans, i)->ticks;
		if (MAX(ticks, rate * length_ns / 1e9) < MIN_TICKS && i + 1 < count)
			continue;
		for (; first <= i; first++)
			pieces->tick_ns[first] = pieces->timing == TIMING_NONE ? 1 :
						 ticks			       ? length_ns / ticks :
										 1e9 / MAX(rate, 1);
		length_ns = ticks = 0;
	}
}

/* The first edge of the window or of an interval after @time_ns, or TIME_FOREVER. */
static uint64_t next_cut(const struct part *part, struct grid grid, uint64_t time_ns)
{
	uint64_t cut_ns = part->until_ns;

	time_ns = MAX(time_ns, part->first_ns);
	if (time_ns < part->since_ns)
		return part->since_ns;
	if (time_ns >= part->until_ns)
		return TIME_FOREVER;
	if (grid.interval_ns) {
		int64_t passed_ns = part_clock(part, time_ns) - grid.origin_ns;

		if (passed_ns / grid.interval_ns + 1 < grid.count)
			cut_ns = MIN(cut_ns,
				     time_ns + grid.interval_ns - passed_ns % grid.interval_ns);
	}
	return cut_ns < part->last_ns ? cut_ns : TIME_FOREVER;
}

static struct piece *add_piece(struct pieces *pieces, struct grid grid, uint64_t starts_ns)
{
	const struct part *part = pieces->part;
	struct piece piece = { .starts_ns = starts_ns };

	if (starts_ns < part->since_ns || starts_ns >= part->until_ns)
		piece.interval = OUTSIDE_WINDOW;
	else if (grid.interval_ns)
		piece.interval =
			CLAMP((part_clock(part, starts_ns) - grid.origin_ns) / grid.interval_ns, 0,
			      grid.count - 1);
	g_array_append_val(pieces->list, piece);
	return piece_at(pieces, pieces->list->len - 1);
}

static uint64_t ticks_by(const struct span *span, uint64_t time_ns)
{
	if (time_ns == span->until_ns)
		return span->ticks;
	return (unsigned __int128)span->ticks * (time_ns - span->from_ns) /
	       (span->until_ns - span->from_ns);
}

static void add_span(const struct pieces *pieces, struct piece *piece, size_t index,
		     uint64_t until_ns)
{
	const struct span *span = span_at(pieces->part->spans, index);
	uint64_t from_ns = MAX(span->from_ns, piece->starts_ns);

	if (!piece->nr_spans++) {
		piece->first_span = index;
		piece->from_ns = from_ns;
	}
	piece->until_ns = until_ns;
	piece->continues_span = from_ns > span->from_ns;
	piece->ticks +=
		ticks_by(span, until_ns) - (piece->continues_span ? ticks_by(span, from_ns) : 0);
	piece->covered_ns += until_ns - from_ns;
	piece->host_ns += (double)(until_ns - from_ns) * (span->cpus ?: pieces->part->info.cpus);
}

/* A piece has either whole spans, or a portion of one span. */
static void cut(struct pieces *pieces, struct grid grid, bool keeps_spans)
{
	const struct part *part = pieces->part;
	struct piece *piece = add_piece(pieces, grid, 0);
	uint64_t cut_ns = next_cut(part, grid, 0);

	for (size_t i = 0; i < part->spans->spans->len; i++) {
		const struct span *span = span_at(part->spans, i);

		for (; cut_ns <= span->from_ns; cut_ns = next_cut(part, grid, cut_ns))
			piece = add_piece(pieces, grid, cut_ns);
		if (piece->nr_spans &&
		    (keeps_spans || piece->continues_span || cut_ns < span->until_ns))
			piece = add_piece(pieces, grid, span->from_ns);
		for (; cut_ns < span->until_ns; cut_ns = next_cut(part, grid, cut_ns)) {
			add_span(pieces, piece, i, cut_ns);
			piece = add_piece(pieces, grid, cut_ns);
		}
		add_span(pieces, piece, i, span->until_ns);
	}
}

void pieces_init(struct pieces *pieces, const struct session *session, const struct part *part,
		 struct grid grid, uint32_t time_event, bool keeps_spans)
{
	*pieces = (struct pieces){
		.session = session,
		.part = part,
		.time_event = time_event,
		.timing = find_timing(session, part, time_event),
		.list = g_array_new(false, false, sizeof(struct piece)),
		.activities = dictionary_create(sizeof(struct activity)),
		.recent = g_array_new(false, true, sizeof(struct recent)),
	};
	measure_ticks(pieces);
	cut(pieces, grid, keeps_spans);
}

void pieces_deinit(struct pieces *pieces)
{
	g_array_unref(pieces->recent);
	dictionary_destroy(pieces->activities);
	g_free(pieces->tick_ns);
	g_array_unref(pieces->list);
}

struct activity *piece_activity(struct pieces *pieces, size_t piece, const struct domain *domain)
{
	const uint32_t key[] = { piece, domain->key };
	struct activity *activity = dictionary_get(pieces->activities, key, sizeof(key));

	if (!activity->domain) {
		activity->domain = domain;
		activity->next = piece_at(pieces, piece)->activities;
		piece_at(pieces, piece)->activities = activity;
	}
	return activity;
}

/*
 * Each element of @array begins with a time.  Returns the index of the last element that is not
 * after @time_ns, or 0.  Narrows @recent to the range of times that give the same index.
 */
static size_t find_last(const GArray *array, uint64_t time_ns, struct recent *recent)
{
	size_t size = g_array_get_element_size((GArray *)array), low = 0, high = array->len;

	G_STATIC_ASSERT(!offsetof(struct piece, starts_ns) && !offsetof(struct span, from_ns));
	while (high - low > 1) {
		size_t middle = (low + high) / 2;
		uint64_t middle_ns = *(const uint64_t *)(array->data + middle * size);

		if (middle_ns <= time_ns) {
			low = middle;
			recent->from_ns = MAX(recent->from_ns, middle_ns);
		} else {
			high = middle;
			recent->until_ns = MIN(recent->until_ns, middle_ns);
		}
	}
	return low;
}

static struct recent look_up(struct pieces *pieces, const struct domain *domain, uint64_t time_ns)
{
	struct recent recent = { .until_ns = TIME_FOREVER };
	size_t piece = find_last(pieces->list, time_ns, &recent);

	recent.tick_ns = pieces->tick_ns[find_last(pieces->part->spans->spans, time_ns, &recent)];
	recent.activity = piece_activity(pieces, piece, domain);
	recent.interval = piece_at(pieces, piece)->interval;
	return recent;
}

uint32_t pieces_add_sample(struct pieces *pieces, const struct domain *domain,
			   const struct sample *sample)
{
	double weight = sample_weight(sample), time;
	struct activity *activity;
	struct recent *recent;

	if (domain->key >= pieces->recent->len)
		g_array_set_size(pieces->recent, domain->key + 1);
	recent = &g_array_index(pieces->recent, struct recent, domain->key);
	if (sample->time_ns < recent->from_ns || sample->time_ns >= recent->until_ns)
		*recent = look_up(pieces, domain, sample->time_ns);
	activity = recent->activity;
	activity->samples++;
	if (sample->event != pieces->time_event)
		return recent->interval;

	if (pieces->timing == TIMING_PERIODS)
		time = sample->period ? weight : recent->tick_ns;
	else
		time = recent->tick_ns * weight;
	pieces->tick_sum += recent->tick_ns;
	pieces->weighted_tick_sum += time;
	activity->weights[sample->mode] += weight;
	activity->work_samples += sample->mode != MODE_IDLE;
	*(sample->mode == MODE_IDLE ? &activity->idle_ns : &activity->work_ns) += time;
	return recent->interval;
}
