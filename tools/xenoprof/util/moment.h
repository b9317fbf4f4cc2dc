/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moments and windows of time, as people write them. */
#ifndef XENOPROF_UTIL_MOMENT_H
#define XENOPROF_UTIL_MOMENT_H

#include <stdint.h>

#include "util/error.h"

#define NS_PER_SECOND 1000000000LL

/* In the year 2116.  The sum of two such times fits an int64_t, and a double holds it exactly. */
#define MAX_MOMENT_NS ((1LL << 62) - 1024)

enum moment_kind {
	MOMENT_NONE,
	MOMENT_CLOCK, /* What the wall clock read, in ns since 1970. */
	MOMENT_AGO, /* This long before now, however the wall clock was set in between. */
	MOMENT_OFFSET, /* This long after the session began. */
};

struct moment {
	enum moment_kind kind;
	int64_t ns;
};

/* Includes since, and excludes until.  All zeros means all of time. */
struct window {
	struct moment since, until;
};

static inline bool is_windowed(struct window window)
{
	return window.since.kind || window.until.kind;
}

/* An option and its argument, which is NULL if the option was not given. */
struct moment_text {
	const char *option, *text;
};

bool parse_window(struct moment_text since, struct moment_text until, GDateTime *now,
		  struct window *window_ret, GError **error);

/* In local time, by a format of strftime(). */
char *format_moment(int64_t clock_ns, const char *format);

#endif
