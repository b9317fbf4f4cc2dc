/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share. */
#ifndef XENOPROF_TESTS_FUZZ_FUZZ_H
#define XENOPROF_TESTS_FUZZ_FUZZ_H

#include <stdio.h>

#include "util/cursor.h"

/* Each target defines this. */
void fuzz(struct cursor input);

/* For code that wants a file: the path of one with these bytes, until the next call. */
const char *as_file(const void *data, size_t size);

/* A directory of this process's own. */
const char *scratch_directory(void);

FILE *nowhere(void);

/* Makes every view and export of the session at @path, and checks that its rows add up. */
void view_session(const char *path);

#endif
