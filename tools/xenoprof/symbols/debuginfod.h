/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files from the servers in DEBUGINFOD_URLS. */
#ifndef XENOPROF_SYMBOLS_DEBUGINFOD_H
#define XENOPROF_SYMBOLS_DEBUGINFOD_H

#include <stdbool.h>

/* The path in the client's cache of the file with the code, or else of the debug file; or NULL. */
char *download_build(const char *build_id, bool wants_code);

#endif
