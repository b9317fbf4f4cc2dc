/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A symbol table in the form in which a session stores it. */
#ifndef XENOPROF_SESSION_TABLES_H
#define XENOPROF_SESSION_TABLES_H

#include "symbols/symtab.h"

GByteArray *encode_symbols(const struct symtab *table);

/* Tables are matched by content: a build-id is only a guest's word. */
const char *table_digest(struct symtab *table);

/* Compresses its stored form once, for all the sessions that will have it. */
void table_pack(struct symtab *table);

/* A table that has only that form, and no symbols until they are asked for.  Takes @packed. */
struct symtab *table_from_packed(GBytes *packed, size_t unpacked_size, const char *digest);

/* The table itself, or for one that is only packed a table with its symbols.  It is borrowed. */
struct symtab *table_unpack(struct symtab *table);

#endif
