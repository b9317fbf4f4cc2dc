/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subscription behind the metrics.  The first scrape starts it, and it then keeps running. */
#ifndef XENOPROF_SERVE_MONITOR_H
#define XENOPROF_SERVE_MONITOR_H

#include "recorder/request.h"

/* Uses the source, the events and the domains of @request, and borrows them. */
struct monitor *monitor_create(const struct request *request);

/* From now on, scrapes fail at once. */
void monitor_stop(struct monitor *monitor);

void monitor_destroy(struct monitor *monitor);
typedef struct monitor Monitor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_destroy)

/* Any thread may call this.  If it has to subscribe, it waits for the first interval. */
char *monitor_scrape(struct monitor *monitor, GError **error);

#endif
