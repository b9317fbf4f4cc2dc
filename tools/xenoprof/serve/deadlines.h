/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts off clients that take too long.  libmicrohttpd's own timeout restarts with each byte. */
#ifndef XENOPROF_SERVE_DEADLINES_H
#define XENOPROF_SERVE_DEADLINES_H

struct MHD_Connection;

struct deadlines *deadlines_create(void);
void deadlines_destroy(struct deadlines *deadlines);

/*
 * Sets the deadline to @seconds from now.  0 clears it, as is required before the connection
 * closes.
 */
void deadlines_set(struct deadlines *deadlines, struct MHD_Connection *connection,
		   unsigned int seconds);

#endif
