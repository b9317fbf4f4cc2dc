/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening a path that a guest has chosen. */
#ifndef XENOPROF_UTIL_BENEATH_H
#define XENOPROF_UTIL_BENEATH_H

/*
 * Opens a regular file for reading as if @root were the root directory, so that
 * neither ".." nor a link leads out of it.  Returns -1 if there is none.
 * @real_path_ret, which may be NULL, receives its path below @root without any link.
 */
int open_beneath(const char *root, const char *path, char **real_path_ret);

#endif
