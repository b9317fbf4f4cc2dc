/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures that two events give together, such as instructions per cycle. */
#ifndef XENOPROF_ACCOUNT_RATIOS_H
#define XENOPROF_ACCOUNT_RATIOS_H

#include <stdbool.h>
#include <stddef.h>

struct ratio {
	const char *top, *bottom; /* Kinds of event. */
	double scale;
	const char *field, *title; /* In JSON and CSV; in a table. */
	const char *unit, *phrase; /* After the figure. */
};

#define NR_RATIOS 4

extern const struct ratio ratios[NR_RATIOS];

/* A ratio, and where its two events are in some list. */
struct ratio_use {
	const struct ratio *ratio;
	size_t top, bottom;
};

/* Finds the ratios that events of @kinds allow, and returns their number.  A kind may be NULL. */
size_t find_ratios(const char *const *kinds, size_t count, struct ratio_use uses[NR_RATIOS]);

#endif
