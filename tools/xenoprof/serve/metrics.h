/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running totals of a host's accounts, in Prometheus's text format. */
#ifndef XENOPROF_SERVE_METRICS_H
#define XENOPROF_SERVE_METRICS_H

#include "account/account.h"

struct metrics *metrics_create(void);
void metrics_destroy(struct metrics *metrics);

/* Adds the account of the next interval.  A domain that is not in @account is forgotten. */
void metrics_add(struct metrics *metrics, const struct account *account);

char *metrics_format(const struct metrics *metrics);

#endif
