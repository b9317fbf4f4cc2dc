/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Profiles and metrics over HTTP, where pprof and the servers that scrape expect them. */
#ifndef XENOPROF_SERVE_SERVER_H
#define XENOPROF_SERVE_SERVER_H

#include "util/error.h"

#define PROFILE_ROUTE "/debug/pprof/profile"
#define METRICS_ROUTE "/metrics"

struct server_options {
	const char *address; /* HOST:PORT, in numbers. */
	const char *token; /* NULL is allowed only on loopback. */
	struct monitor *monitor;
};

/* The server answers from threads of its own, and leaves the recording to the caller. */
struct server *server_start(const struct server_options *options, GError **error);
void server_stop(struct server *server);

typedef struct server Server;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_stop)

unsigned int server_port(const struct server *server);

/* Waits until a client wants a profile.  Returns its seconds, or 0 once @stop_fd is readable. */
unsigned int server_next_wish(struct server *server, int stop_fd);

/* Gives every waiting client the @profile, or else the @failure. */
void server_deliver(struct server *server, GBytes *profile, const GError *failure);

#endif
