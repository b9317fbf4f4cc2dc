/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A symbol table in the form in which a session stores it. */
#ifndef XENOPROF_SESSION_TABLES_H
#define XENOPROF_SESSION_TABLES_H

#include "symbols/symtab.h"

GByteArray *encode_symbols(const struct symtab *table);

/* Tables are matched by content, since a guest can claim any build-id. */
const char *table_digest(struct symtab *table);

/* Compresses the table's stored form once, for all the sessions that will store it. */
void table_pack(struct symtab *table);

/* A table that has only its packed form, until table_unpack().  Takes ownership of @packed. */
struct symtab *table_from_packed(GBytes *packed, size_t unpacked_size, const char *digest);

/* Returns @table, or if it is only packed, an unpacked table that it owns. */
struct symtab *table_unpack(struct symtab *table);

#endif
