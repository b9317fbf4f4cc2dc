/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ELF notes, from a file or from a running kernel. */
#ifndef XENOPROF_SYMBOLS_NOTES_H
#define XENOPROF_SYMBOLS_NOTES_H

#include "util/cursor.h"

/* The GNU build-id in hex, or NULL. */
char *find_build_id(struct cursor notes);

#endif
