/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The work that dom0, driver domains and stub domains did for each guest. */
#ifndef XENOPROF_ACCOUNT_BACKEND_WORK_H
#define XENOPROF_ACCOUNT_BACKEND_WORK_H

#include "account/aggregate.h"

struct backend_work {
	const struct domain *worker, *guest;
	enum service service;
	uint64_t samples;
	double cpus; /* NAN unless the samples tell the time. */
};

/* Returns a dictionary of struct backend_work.  It counts all samples, whatever the filter. */
struct dictionary *sum_backend_work(const struct session *session, const GArray *buckets,
				    struct ledger *ledger);

#endif
