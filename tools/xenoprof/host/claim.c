// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/claim.h"

#include <errno.h>

#include "host/classic_lease.h"
#include "host/profiler.h"
#include "host/trace_buffers.h"

/* A process that was just killed holds the VIRQ until the kernel has cleaned up. */
#define CLAIM_TRIES 60
#define CLAIM_INTERVAL_US 50000

static bool bind_virq(struct host *host, GError **error)
{
	for (int tries = 0; tries < CLAIM_TRIES; tries++, g_usleep(CLAIM_INTERVAL_US)) {
		host->port = xenevtchn_bind_virq(host->events, VIRQ_XENOPROF);
		if (host->port >= 0)
			return true;
		if (errno != EEXIST)
			return fail(error,
				    "cannot bind the profiler's interrupt: %s; see \"xl dmesg\"",
				    g_strerror(errno));
	}
	return fail(
		error,
		"another program has Xen's profiler, such as OProfile or an earlier xenoprof; end that program");
}

bool host_claim(struct host *host, GError **error)
{
	if (!host->claims) {
		if (!bind_virq(host, error))
			return false;
		if (host->profiler_version)
			profiler_close(host);
		if (!profiler_is_built_in(host))
			classic_clean_up(host);
		trace_buffers_clean_up(host);
	}
	host->claims++;
	return true;
}

void host_release(struct host *host)
{
	if (!--host->claims)
		xenevtchn_unbind(host->events, host->port);
}

int host_wake_fd(struct host *host)
{
	return xenevtchn_fd(host->events);
}

void host_acknowledge(struct host *host)
{
	xenevtchn_port_or_error_t port = xenevtchn_pending(host->events);

	if (port >= 0)
		xenevtchn_unmask(host->events, port);
}
