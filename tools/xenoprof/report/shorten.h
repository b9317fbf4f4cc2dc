/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making a name narrower, while it still tells which function it is. */
#ifndef XENOPROF_REPORT_SHORTEN_H
#define XENOPROF_REPORT_SHORTEN_H

#include <stddef.h>

/*
 * Shortens @name, which is already escaped, to at most @width columns.  It loses the contents of
 * its brackets first, then its outer scopes or directories, and last the middle of what is left.
 */
char *shorten_name(const char *name, size_t width);

#endif
