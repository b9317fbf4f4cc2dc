/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A copy of a session, with the symbols that it has now and the binaries that its samples lie in.
 */
#ifndef XENOPROF_EXPORT_ARCHIVE_H
#define XENOPROF_EXPORT_ARCHIVE_H

#include "session/reader.h"
#include "session/writer.h"
#include "symbols/finder.h"

struct archive_result {
	GPtrArray *included; /* The files, borrowed from the finder. */
	GPtrArray *without_code; /* Image names, borrowed from the session. */
};

void write_archive(struct writer *writer, struct session *session, struct finder *finder,
		   struct archive_result *result);

#endif
