/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For commands that may take a while: a line of progress, and a clean end on Ctrl-C. */
#ifndef XENOPROF_CLI_PATIENCE_H
#define XENOPROF_CLI_PATIENCE_H

#include <stdbool.h>

/* Before any other thread starts.  The command must neither fork nor handle signals itself. */
void attend_to_user(bool with_progress);

/* Whether a line of progress cannot get in the way of the standard output, or of a pager. */
bool output_is_out_of_sight(void);

#endif
