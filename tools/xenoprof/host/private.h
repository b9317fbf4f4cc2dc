/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_HOST_PRIVATE_H
#define XENOPROF_HOST_PRIVATE_H

#include <stdint.h>
#include <xencall.h>
#include <xenctrl.h>
#include <xenevtchn.h>
#include <xenforeignmemory.h>
#include <xenstore.h>

#include "host/host.h"

struct host {
	xentoollog_logger logger;
	xencall_handle *call;
	xenforeignmemory_handle *memory;
	xenevtchn_handle *events;
	xc_interface *control;
	struct xs_handle *store;
	uint32_t domid;
	struct stock *stock; /* If that stands in for the profiler. */
};

/* A hypercall of the form (op, argument), which is copied both ways.  Returns -errno. */
int host_hypercall(struct host *host, unsigned int number, unsigned int op, void *argument,
		   size_t size);

#endif
