/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What any Xen tells of its scheduler's settings, and of a vCPU's present state. */
#ifndef XENOPROF_HOST_SCHEDULER_H
#define XENOPROF_HOST_SCHEDULER_H

#include "host/host.h"

/* All but the time.  It fails for a domain that has gone. */
bool host_read_scheduling(struct host *host, uint32_t domid, struct scheduling *scheduling_ret);

struct vcpu_status {
	enum runstate runstate;
	uint32_t cpu;
	bool is_stopped; /* It is down, or its domain is paused or has shut down. */
};

bool host_read_vcpu_status(struct host *host, uint32_t domid, uint32_t vcpu,
			   struct vcpu_status *status_ret);

#endif
