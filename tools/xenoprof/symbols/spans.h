/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of many units, or of many functions, holds an address. */
#ifndef XENOPROF_SYMBOLS_SPANS_H
#define XENOPROF_SYMBOLS_SPANS_H

#include "symbols/dwarf_view.h"

/* The limit for one index.  Many entries can share one long list of ranges. */
#define MAX_SPANS (4 << 20)

/* Where a file has code.  DWARF also describes what the linker dropped, mostly at address 0. */
struct code_bounds {
	uint64_t start, end;
};

struct spans {
	GArray *all;
	struct code_bounds code;
	size_t offered;
};

void spans_init(struct spans *spans, struct code_bounds code);
void spans_deinit(struct spans *spans);

/* Each returns false past MAX_SPANS.  A span that begins outside the code is left out. */
bool spans_add(struct spans *spans, uint64_t start, uint64_t end, uint32_t owner);

/* Adds all of @die's ranges, moved by @bias.  Also returns false if they cannot be read. */
bool spans_add_die(struct spans *spans, Dwarf_Die *die, uint64_t bias, uint32_t owner);

/* Call after the last span is added. */
void spans_sort(struct spans *spans);

/* Among overlapping spans, the one that begins last wins, and then the lowest owner. */
bool spans_find(const struct spans *spans, uint64_t address, uint32_t *owner_ret);

#endif
