/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A domain's scheduler settings and a vCPU's current state, by calls that every Xen has. */
#ifndef XENOPROF_HOST_SCHEDULER_H
#define XENOPROF_HOST_SCHEDULER_H

#include "host/host.h"

/* Fills in every field but time_ns.  Fails for a domain that has gone. */
bool host_read_scheduling(struct host *host, uint32_t domid, struct scheduling *scheduling_ret);

struct vcpu_status {
	enum runstate runstate;
	uint32_t cpu;
	bool is_stopped; /* The vCPU is down, or its domain is paused or shut down. */
};

bool host_read_vcpu_status(struct host *host, uint32_t domid, uint32_t vcpu,
			   struct vcpu_status *status_ret);

#endif
