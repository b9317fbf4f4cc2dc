/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For commands that may take a while: a line of progress, and a clean end on Ctrl-C. */
#ifndef XENOPROF_CLI_PROGRESS_DISPLAY_H
#define XENOPROF_CLI_PROGRESS_DISPLAY_H

#include <stdbool.h>

/*
 * Starts the thread that handles signals and, if @with_progress, draws the line.  Call it before
 * any other thread starts.  The command must neither fork nor handle signals itself.
 */
void start_progress_display(bool with_progress);

/*
 * Whether standard output is no terminal, pipe or socket, so that a line of progress cannot get in
 * the way of the output or of a pager.
 */
bool stdout_is_file(void);

#endif
