/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Copying a session's file record by record, without decoding.  So the copy also has the
 * fields, record types and kinds of chunk that only a later release knows.
 */
#ifndef XENOPROF_SESSION_COPY_H
#define XENOPROF_SESSION_COPY_H

#include "session/builder.h"

/*
 * Returns true to claim a record, which is then left out.  What the filter puts into the
 * builder's stream goes before the rest of that record's chunk.
 */
typedef bool record_filter(struct builder *to, uint64_t type, struct cursor body);

/* Returns false if some of the file was too damaged to copy. */
bool copy_records(struct builder *to, const struct chunk_reader *from, record_filter *claims);

#endif
