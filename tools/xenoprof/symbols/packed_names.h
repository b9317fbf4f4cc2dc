/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The compressed names that Linux and Xen embed in their images.  In memory they
 * are a count, the names as runs of tokens, a marker for every 256th name, the
 * 256 tokens, and an index of those.  Nothing points to them, and their details
 * have changed over the years, so they are found by their structure alone.
 */
#ifndef XENOPROF_SYMBOLS_PACKED_NAMES_H
#define XENOPROF_SYMBOLS_PACKED_NAMES_H

#include "symbols/symbol_list.h"
#include "util/cursor.h"

#define NR_TOKENS 256

/* The *_at fields are offsets in the image. */
struct packed_names {
	struct cursor image;
	uint64_t tokens_at, index_end;
	uint32_t token_at[NR_TOKENS + 1]; /* From tokens_at. */

	uint64_t count_at, names_at;
	uint32_t count;
	bool has_long_lengths; /* From Linux 6.1, a length can take two bytes. */
};

/* Finds the first token table from offset @from on. */
bool find_tokens(struct packed_names *names, struct cursor image, uint64_t from);

/* Finds the names for the token table that find_tokens() found. */
bool find_names(struct packed_names *names);

/* @addresses has an entry for each name.  NULL if the names expand to too many bytes. */
struct symbol_list *expand_names(const struct packed_names *names, const uint64_t *addresses);

#endif
