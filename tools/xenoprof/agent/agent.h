/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What runs in an active guest: it answers each invitation, and sends dom0 what it asks for. */
#ifndef XENOPROF_AGENT_AGENT_H
#define XENOPROF_AGENT_AGENT_H

#include "util/error.h"

/* Is told of the errors that the agent survives. */
struct agent_listener {
	void (*tell)(struct agent_listener *listener, const char *text);
};

/*
 * Runs until @stop_fd is readable.  Fails only if another agent is running in this domain, which it
 * detects by locking @lock, a descriptor of the driver.  If @step_fd is not -1, the agent has no
 * timer, and takes one step each time that this eventfd is written.
 */
bool agent_serve(int lock, int stop_fd, int step_fd, struct agent_listener *listener,
		 GError **error);

/* Like agent_serve(), but opens the driver, and first waits for it to be loaded. */
bool agent_run(int stop_fd, struct agent_listener *listener, GError **error);

#endif
