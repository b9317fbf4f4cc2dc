/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From JSON Lines to a session: the reverse of "script". */
#ifndef XENOPROF_IMPORT_IMPORT_H
#define XENOPROF_IMPORT_IMPORT_H

#include <stdio.h>

#include "session/writer.h"

struct import_result {
	uint64_t samples;
	uint64_t skipped_lines; /* A title on top, and types that a later release may write. */
};

bool import_lines(FILE *in, struct writer *writer, struct import_result *result, GError **error);

#endif
