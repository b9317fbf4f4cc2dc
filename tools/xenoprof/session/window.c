// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/window.h"

#include "util/quantity.h"

/* A shorter gap may be just the time between reading two clocks. */
#define MIN_GAP_NS (NS_PER_SECOND / 10)

/* People give moments to the second, and some files store their start only to the second. */
#define MIN_EDGE_GAP_NS NS_PER_SECOND
#define MIN_STEP_NS (2 * NS_PER_SECOND)

static bool is_of_boot(const struct session_info *info, const char *boot_id)
{
	return boot_id && !g_strcmp0(info->boot_id, boot_id);
}

/* Since the file's start, and so negative for a moment before it. */
static int64_t time_in_file(struct moment moment, struct clocks now,
			    const struct session_info *info, int64_t if_none)
{
	switch (moment.kind) {
	case MOMENT_CLOCK:
		return moment.ns - info->started_ns;
	case MOMENT_AGO:
		return (is_of_boot(info, now.boot_id) ? now.uptime_ns - info->uptime_ns :
							now.wall_ns - info->started_ns) -
		       moment.ns;
	case MOMENT_OFFSET:
		return moment.ns;
	default:
		return if_none;
	}
}

bool window_overlaps(struct window window, struct clocks now, const struct session_info *info,
		     uint64_t first_ns, uint64_t last_ns)
{
	int64_t since_ns = time_in_file(window.since, now, info, INT64_MIN);
	int64_t until_ns = time_in_file(window.until, now, info, INT64_MAX);

	return since_ns < until_ns && since_ns < (int64_t)MAX(last_ns, first_ns + 1) &&
	       until_ns > (int64_t)first_ns;
}

bool window_cut_part(struct window window, struct clocks now, struct part *part)
{
	int64_t since_ns = time_in_file(window.since, now, &part->info, INT64_MIN);
	int64_t until_ns = time_in_file(window.until, now, &part->info, INT64_MAX);

	if (!window_overlaps(window, now, &part->info, part->first_ns, part->last_ns))
		return false;

	/* A few samples come after the last clock, and some window must have them. */
	part->since_ns = since_ns > (int64_t)part->first_ns ? since_ns : 0;
	part->until_ns = until_ns < (int64_t)part->last_ns ? (uint64_t)until_ns : TIME_FOREVER;
	for (size_t i = 0; i < part->spans->spans->len; i++)
		if (span_time_in_window(part, span_at(part->spans, i)))
			return true;
	return part->first_ns == part->last_ns;
}

/* From one part's start to the next's, by the best clock that both have. */
static int64_t time_between(const struct part *last, const struct part *part)
{
	if (is_of_boot(&part->info, last->info.boot_id))
		return part->info.uptime_ns - last->info.uptime_ns;
	return part->info.started_ns - last->info.started_ns;
}

void window_move_behind(struct part *part, const struct part *last)
{
	uint64_t offset_ns = last->offset_ns + MAX(time_between(last, part), 0);

	part->offset_ns = offset_ns = MIN(MAX(offset_ns, last->last_ns + 1), MAX_TIME_NS);
	part->first_ns += offset_ns;
	part->last_ns += offset_ns;
	if (part->since_ns)
		part->since_ns += offset_ns;
	if (part->until_ns != TIME_FOREVER)
		part->until_ns += offset_ns;
	for (size_t i = 0; i < part->spans->spans->len; i++) {
		span_at(part->spans, i)->from_ns += offset_ns;
		span_at(part->spans, i)->until_ns += offset_ns;
	}
}

static void add_gap(struct session *session, int64_t since_ns, int64_t until_ns, int64_t min_ns)
{
	since_ns = MAX(since_ns, 0);
	if (until_ns > since_ns && until_ns - since_ns >= min_ns)
		g_array_append_vals(session->gaps, &(struct gap){ since_ns, until_ns }, 1);
}

/* By the wall clock of @part. */
static int64_t clock_of(struct moment moment, struct clocks now, const struct part *part)
{
	int64_t time_ns = time_in_file(moment, now, &part->info, 0);

	return part->info.started_ns + MAX(time_ns, -part->info.started_ns);
}

/* Returns where the gap before @part begins, by that part's wall clock. */
static int64_t follow_clock(struct session *session, const struct part *last,
			    const struct part *part)
{
	int64_t end_ns = part_clock(last, last->until_ns);
	int64_t step_ns = part->info.started_ns - last->info.started_ns - time_between(last, part);
	g_autofree char *length = NULL;

	/* Without a second clock, only a step back can be told from a gap. */
	step_ns = step_ns ?: MIN(part->info.started_ns - end_ns, 0);
	if (ABS(step_ns) >= MIN_STEP_NS)
		session_warn(
			session,
			"the host's clock was set %s by %s between these sessions; each session keeps the times that its clock showed",
			step_ns < 0 ? "back" : "forward",
			length = format_duration(ABS(step_ns) / 1e9));
	return end_ns + CLAMP(step_ns, 0, MAX_MOMENT_NS - end_ns);
}

void window_add_part(struct session *session, struct window window, struct clocks now)
{
	size_t index = session->parts->len - 1;
	const struct part *part = session_part(session, index);
	int64_t since_ns = part_clock(part, part->since_ns), end_ns = since_ns;

	session->window = window;
	if (index)
		add_gap(session, follow_clock(session, session_part(session, index - 1), part),
			since_ns, MIN_GAP_NS);
	else if (window.since.kind)
		add_gap(session, clock_of(window.since, now, part), since_ns, MIN_EDGE_GAP_NS);

	for (size_t i = 0; i < part->spans->spans->len; i++) {
		const struct span *span = span_at(part->spans, i);

		if (!span_time_in_window(part, span))
			continue;
		add_gap(session, end_ns, part_clock(part, span->from_ns), MIN_GAP_NS);
		end_ns = part_clock(part, MIN(span->until_ns, part->until_ns));
		session->elapsed_ns =
			MIN(session->elapsed_ns + span_time_in_window(part, span), MAX_TIME_NS);
	}
	add_gap(session, end_ns, part_clock(part, part->until_ns), MIN_GAP_NS);

	session->since_ns = index ? MIN(session->since_ns, since_ns) : since_ns;
	session->until_ns = MAX(session->until_ns, part_clock(part, part->until_ns));
}

void window_finish(struct session *session, struct clocks now)
{
	const struct part *last = session_part(session, session->parts->len - 1);
	const struct moment present = { MOMENT_AGO, 0 };
	const struct window window = session->window;

	/* A window such as "the last hour" goes on until now.  Time in the future is no gap. */
	if (window.until.kind || window.since.kind == MOMENT_AGO)
		add_gap(session, part_clock(last, last->until_ns),
			MIN(clock_of(window.until.kind ? window.until : present, now, last),
			    clock_of(present, now, last)),
			MIN_EDGE_GAP_NS);
}
