/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two shares differ by more than sampling explains. */
#ifndef XENOPROF_ACCOUNT_SIGNIFICANCE_H
#define XENOPROF_ACCOUNT_SIGNIFICANCE_H

#include <stddef.h>

/* Some samples: the sum of their weights, and of the squares of those. */
struct mass {
	double weight, squares;
};

/* The two-sided p-value for "each part is the same share of its whole". */
double compare_shares_exactly(const struct mass parts[2], const struct mass wholes[2]);

/* Holm's correction, in place.  It reorders @values, and not what they point to. */
void correct_for_many(double **values, size_t count);

#endif
