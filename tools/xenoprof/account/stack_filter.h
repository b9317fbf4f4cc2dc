/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing samples by the functions anywhere in their stack, the sampled one included. */
#ifndef XENOPROF_ACCOUNT_STACK_FILTER_H
#define XENOPROF_ACCOUNT_STACK_FILTER_H

#include "account/filter.h"

/* NULL if @filter asks nothing of stacks.  It borrows its arguments. */
struct stack_filter *stack_filter_create(const struct filter *filter, const struct session *session,
					 struct names *names);
void stack_filter_destroy(struct stack_filter *filter);

bool stack_filter_passes(struct stack_filter *filter, const struct counted *counted);

#endif
