/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unfinished files and directories, which an interrupted command must not leave behind. */
#ifndef XENOPROF_UTIL_LEFTOVERS_H
#define XENOPROF_UTIL_LEFTOVERS_H

/* Before it is made, where that can be.  @path is borrowed until it is forgotten. */
void leftover_add(const char *path);
void leftover_forget(const char *path);

/* The last first.  The process must then end, since the two above block for good. */
void leftovers_remove(void);

#endif
