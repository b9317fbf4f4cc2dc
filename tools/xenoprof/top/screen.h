/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The terminal, through ncurses.  It is restored however the program ends, short of SIGKILL. */
#ifndef XENOPROF_TOP_SCREEN_H
#define XENOPROF_TOP_SCREEN_H

#include "top/view.h"

/* Call it before any thread is made.  The terminal is left as it is until the first draw. */
struct screen *screen_create(bool colour, GError **error);
void screen_destroy(struct screen *screen);

/* Readable, like standard input, when there is something for screen_read(). */
int screen_fd(const struct screen *screen);

/* Follows resizing and Ctrl-Z, and gives the next key, if there is one. */
bool screen_read(struct screen *screen, enum action *action_ret);

void screen_draw(struct screen *screen, struct view *view);

#endif
