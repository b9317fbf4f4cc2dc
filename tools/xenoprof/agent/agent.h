/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What runs in an active guest: it answers each invitation, and sends dom0 what it asks for. */
#ifndef XENOPROF_AGENT_AGENT_H
#define XENOPROF_AGENT_AGENT_H

#include "util/error.h"

/*
 * Runs until @stop_fd is readable.  It waits for a driver that is not there yet.
 * Troubles that it outlives go to @tell, which may be NULL.
 */
bool agent_run(int stop_fd, void (*tell)(const char *text), GError **error);

#endif
