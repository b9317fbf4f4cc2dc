/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long a measurement lasts: for a time, while a command runs, or until a signal. */
#ifndef XENOPROF_CLI_CHILD_H
#define XENOPROF_CLI_CHILD_H

#include <sys/types.h>

#include "cli/cli.h"

extern struct poptOption duration_options[];

#define DURATION_OPTIONS                                                         \
	{                                                                        \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, duration_options, 0, NULL, NULL \
	}
#define DURATION_USAGE "[OPTION...] [--duration SECONDS | -- COMMAND...]"

/* @seconds_ret is 0 if there is no --duration.  @command may be empty. */
bool read_duration(char *const *command, double *seconds_ret, GError **error);

/* Returns a descriptor that is readable once a signal tells us to stop.  Call it before any thread
 * is made. */
int catch_signals(void);

/* From now on, @signal_fd also becomes readable when the child ends. */
bool spawn_child(char *const *command, int signal_fd, pid_t *pid_ret, GError **error);

/* The measurement is valid even if the command failed, so a failure is only a warning. */
void reap_child(const char *name, pid_t pid);

#endif
