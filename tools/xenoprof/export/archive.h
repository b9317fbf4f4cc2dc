/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A copy of a session, with its current symbols and the binaries that have samples. */
#ifndef XENOPROF_EXPORT_ARCHIVE_H
#define XENOPROF_EXPORT_ARCHIVE_H

#include "session/builder.h"
#include "session/reader.h"
#include "symbols/finder.h"

struct archive_result {
	GPtrArray *included; /* The files, borrowed from the finder. */
	GPtrArray *without_code; /* Image names, borrowed from the session. */
};

/* @session must be one whole file.  The caller finishes @builder. */
void write_archive(struct builder *builder, struct session *session, struct finder *finder,
		   struct archive_result *result);

#endif
