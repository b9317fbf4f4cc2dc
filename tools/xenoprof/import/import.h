/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From JSON Lines to a session: the reverse of "script". */
#ifndef XENOPROF_IMPORT_IMPORT_H
#define XENOPROF_IMPORT_IMPORT_H

#include <stdio.h>

#include "session/builder.h"

struct import_result {
	bool is_complete;
	uint64_t skipped_lines; /* A title on top, and types that a later release may write. */
};

/* The caller finishes @builder. */
bool import_lines(FILE *in, struct builder *builder, struct import_result *result, GError **error);

#endif
