/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a window lies in each of a session's files, and what the files leave out of it. */
#ifndef XENOPROF_SESSION_WINDOW_H
#define XENOPROF_SESSION_WINDOW_H

#include "session/reader.h"

/* Whether @window overlaps a range of time that counts from a file's start. */
bool window_overlaps(struct window window, struct clocks now, const struct session_info *info,
		     uint64_t first_ns, uint64_t last_ns);

/* For a part that has not been merged yet.  Returns false if the window has none of it. */
bool window_cut_part(struct window window, struct clocks now, struct part *part);

/* Shifts all of the times of @part, so that it follows @last. */
void window_move_behind(struct part *part, const struct part *last);

/* Adds the time and the gaps of the session's last part. */
void window_add_part(struct session *session, struct window window, struct clocks now);

/* Once all parts are there. */
void window_finish(struct session *session, struct clocks now);

/* How much of a span lies in the part's window. */
static inline uint64_t span_time_in_window(const struct part *part, const struct span *span)
{
	return CLAMP(span->until_ns, part->since_ns, part->until_ns) -
	       CLAMP(span->from_ns, part->since_ns, part->until_ns);
}

#endif
