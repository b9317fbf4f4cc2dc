/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two shares differ by more than sampling explains. */
#ifndef XENOPROF_ACCOUNT_SIGNIFICANCE_H
#define XENOPROF_ACCOUNT_SIGNIFICANCE_H

#include <stddef.h>

/* The sum of some samples' weights, and the sum of their squared weights. */
struct weight_sum {
	double weight, squares;
};

/* The two-sided p-value for "each part is the same share of its whole". */
double compare_shares_exactly(const struct weight_sum parts[2], const struct weight_sum wholes[2]);

/* Adjusts p-values for multiple tests, in place.  It reorders the pointers in @values. */
void apply_holm_correction(double **values, size_t count);

#endif
