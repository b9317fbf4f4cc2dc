// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/significance.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#define NEGLIGIBLE 1e-12

static double log_choose(double n, double k)
{
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

/* The chance of @a or more, if @a + @b samples fall at random among @n + @m. */
static double upper_tail(double a, double n, double b, double m)
{
	double first = log_choose(n, a) + log_choose(m, b) - log_choose(n + m, a + b);
	double sum = 0;

	for (double term = 1; term > NEGLIGIBLE * sum; a++, b--) {
		sum += term;
		term *= (n - a) * b / ((a + 1) * (m - b + 1));
	}
	return exp(first) * sum;
}

/* Fisher's exact test.  Most rows have so few samples that no approximation would hold. */
static double fisher(double a, double n, double b, double m)
{
	if (!n || !m)
		return 1;
	return MIN(1, 2 * (a * m >= b * n ? upper_tail(a, n, b, m) : upper_tail(b, m, a, n)));
}

static double typical_weight(struct weight_sum sum)
{
	return sum.weight > 0 ? sum.squares / sum.weight : 0;
}

/* How much more this share varies than others in its session, because of its heavy samples. */
static double variance_inflation(struct weight_sum part, struct weight_sum whole)
{
	const struct weight_sum rest = { whole.weight - part.weight, whole.squares - part.squares };
	double share = part.weight / whole.weight;

	return ((1 - share) * typical_weight(part) + share * typical_weight(rest)) /
	       typical_weight(whole);
}

/* Samples of unequal weight count as the fewer equal ones that would vary as much. */
double compare_shares_exactly(const struct weight_sum parts[2], const struct weight_sum wholes[2])
{
	double counts[2], totals[2], factor;

	if (!wholes[0].weight || !wholes[1].weight)
		return 1;
	factor = fmax(1, fmax(variance_inflation(parts[0], wholes[0]),
			      variance_inflation(parts[1], wholes[1])));
	for (int i = 0; i < 2; i++) {
		double unit = factor * typical_weight(wholes[i]);

		totals[i] = round(wholes[i].weight / unit);
		counts[i] = fmin(round(parts[i].weight / unit), totals[i]);
	}
	return fisher(counts[0], totals[0], counts[1], totals[1]);
}

static int compare_values(const void *left, const void *right)
{
	double a = **(double *const *)left, b = **(double *const *)right;

	return (a > b) - (a < b);
}

void apply_holm_correction(double **values, size_t count)
{
	double least = 0;

	if (count)
		qsort(values, count, sizeof(*values), compare_values);
	for (size_t i = 0; i < count; i++)
		*values[i] = least = fmax(least, fmin(1, *values[i] * (count - i)));
}
