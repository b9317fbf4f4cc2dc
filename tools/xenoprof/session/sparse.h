/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading sparse tables, of which a file has only the symbols that were hit.  All files of a
 * rotation that name a table add to one copy of it, so its images continue from file to file.
 */
#ifndef XENOPROF_SESSION_SPARSE_H
#define XENOPROF_SESSION_SPARSE_H

#include "session/decode.h"

struct sparse_tables *sparse_tables_create(void);
void sparse_tables_destroy(struct sparse_tables *tables);

/* These read a RECORD_SPARSE_TABLE and a RECORD_SYMBOL, and return the bytes of memory used. */
size_t read_sparse_table(struct sparse_tables *tables, struct cursor *c, struct definitions *known);
size_t read_symbol(struct sparse_tables *tables, struct cursor *c, const struct definitions *known);

/* Sorts the symbols that were read into their tables, which invalidates pointers to symbols. */
void sparse_tables_merge(struct sparse_tables *tables);

#endif
