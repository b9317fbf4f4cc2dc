/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the guest for which a sample does back-end work.  Without firm evidence there is none. */
#ifndef XENOPROF_RECORDER_SERVING_H
#define XENOPROF_RECORDER_SERVING_H

#include "recorder/domain_table.h"

struct served {
	const struct host_domain *guest; /* Or NULL. */
	enum service service;
};

/* @claim is what the driver in @worker published with the sample, as in struct xenoprof2_task. */
struct served find_served(const struct domain_table *domains, const struct host_domain *worker,
			  uint32_t pid, uint32_t claim);

#endif
