/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What runs in an active guest: it answers each invitation, and sends dom0 what it asks for. */
#ifndef XENOPROF_AGENT_AGENT_H
#define XENOPROF_AGENT_AGENT_H

#include "util/error.h"

/* Hears of the troubles that the agent outlives. */
struct agent_listener {
	void (*tell)(struct agent_listener *listener, const char *text);
};

/*
 * Runs until @stop_fd is readable.  It fails only if another agent is running here, which it
 * learns by locking @lock, a descriptor of the driver.  If @step_fd is not -1, the agent has no
 * timer, and works each time that this eventfd is written.
 */
bool agent_serve(int lock, int stop_fd, int step_fd, struct agent_listener *listener,
		 GError **error);

/* The same, but it opens the driver, and waits for one that is not there yet. */
bool agent_run(int stop_fd, struct agent_listener *listener, GError **error);

#endif
