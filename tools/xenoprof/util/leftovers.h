/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unfinished files and directories, which an interrupted command must not leave behind. */
#ifndef XENOPROF_UTIL_LEFTOVERS_H
#define XENOPROF_UTIL_LEFTOVERS_H

/* Call before creating @path, if possible.  @path is borrowed until leftover_forget(). */
void leftover_add(const char *path);
void leftover_forget(const char *path);

/*
 * Removes them, newest first.  The process must then end, since leftover_add() and
 * leftover_forget() block from then on.
 */
void leftovers_remove(void);

#endif
