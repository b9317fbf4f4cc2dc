/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subscription behind the metrics.  The first scrape starts it, and it stays. */
#ifndef XENOPROF_SERVE_MONITOR_H
#define XENOPROF_SERVE_MONITOR_H

#include "recorder/request.h"

/* Of the request, it takes the source, the events and the domains.  It borrows them. */
struct monitor *monitor_create(const struct request *request);

/* From now on, scrapes fail at once. */
void monitor_stop(struct monitor *monitor);

void monitor_destroy(struct monitor *monitor);
typedef struct monitor Monitor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_destroy)

/* For any thread.  If it has to subscribe, it waits for the first interval. */
char *monitor_scrape(struct monitor *monitor, GError **error);

#endif
