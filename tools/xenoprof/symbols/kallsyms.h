/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbol tables inside stripped images of Linux and of Xen. */
#ifndef XENOPROF_SYMBOLS_KALLSYMS_H
#define XENOPROF_SYMBOLS_KALLSYMS_H

#include "arch/architecture.h"
#include "symbols/packed_names.h"

#define BIG_ENDIAN_KERNEL \
	"the kallsyms of a big-endian kernel are not read; name its vmlinux or System.map"

/*
 * The file of a kernel that relocates itself has zero for the base of its tables, and the true
 * value in a RELA entry.  All of this is zero for a kernel that is running.
 */
struct unrelocated {
	const struct architecture *arch;
	struct cursor file; /* The entries are somewhere in it. */
	bool is_address_unknown; /* The bytes begin with _text, whose address is a guess. */
};

struct kernel_bytes {
	struct cursor bytes;
	uint64_t address; /* Of the first byte, which is aligned to 8. */
	size_t pointer_size;
	uint64_t text_low, text_high; /* _stext lies between these. */
	struct unrelocated unrelocated;
};

enum kallsyms_result {
	KALLSYMS_FOUND,
	KALLSYMS_ABSENT,
	KALLSYMS_UNKNOWN_LAYOUT,
};

/* Where the tables were, as offsets in the bytes. */
struct kallsyms_place {
	uint64_t start, end, tokens_at;
	uint64_t base_at; /* The one word that a slide changes, or 0. */
	bool can_slide; /* A slide changes no word but the one at base_at. */
};

/* @place_ret may be NULL. */
enum kallsyms_result decode_kallsyms(const struct kernel_bytes *kernel,
				     struct symbol_list **list_ret,
				     struct kallsyms_place *place_ret);

/* NULL unless @image is the body of a xen.gz. */
struct symbol_list *decode_xen_symbols(struct cursor image);

/* The bytes from a kernel's banner on, if it has one. */
struct cursor find_banner(struct cursor kernel);

/* The release in a kernel's banner, or NULL. */
char *find_release(struct cursor kernel);

#endif
