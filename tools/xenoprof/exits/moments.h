/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mean and spread of a series, kept so that no large sums cancel. */
#ifndef XENOPROF_EXITS_MOMENTS_H
#define XENOPROF_EXITS_MOMENTS_H

#include <glib.h>
#include <math.h>
#include <stdint.h>

struct moments {
	uint64_t count;
	double mean, min, max;
	double squares; /* The sum of the squared distances from the mean. */
};

static inline void moments_merge(struct moments *to, const struct moments *from)
{
	double distance = from->mean - to->mean, share;

	if (!from->count)
		return;
	share = (double)from->count / (to->count + from->count);
	to->squares += from->squares + distance * distance * to->count * share;
	to->mean += distance * share;
	to->min = to->count ? MIN(to->min, from->min) : from->min;
	to->max = MAX(to->max, from->max);
	to->count += from->count;
}

static inline void moments_add(struct moments *to, double value)
{
	moments_merge(to, &(struct moments){ 1, value, value, value, 0 });
}

static inline double moments_sum(const struct moments *m)
{
	return m->mean * m->count;
}

/* The standard error of the mean, in percent of it. */
static inline double moments_error(const struct moments *m)
{
	if (m->count < 2 || !m->mean)
		return 0;
	return 100 * sqrt(m->squares / (m->count - 1) / m->count) / m->mean;
}

#endif
