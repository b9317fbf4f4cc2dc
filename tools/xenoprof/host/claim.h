/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host-wide lock on profiling: VIRQ_XENOPROF, which only one process can bind. */
#ifndef XENOPROF_HOST_CLAIM_H
#define XENOPROF_HOST_CLAIM_H

#include "host/host.h"

/* Claims nest.  The outermost claim undoes whatever a killed profiler has left in Xen. */
bool host_claim(struct host *host, GError **error);
void host_release(struct host *host);

/* The descriptor is readable from when Xen raises the VIRQ until host_acknowledge(). */
int host_wake_fd(struct host *host);
void host_acknowledge(struct host *host);

#endif
