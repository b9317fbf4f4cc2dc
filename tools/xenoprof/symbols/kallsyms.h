/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbol tables inside stripped images of Linux and of Xen. */
#ifndef XENOPROF_SYMBOLS_KALLSYMS_H
#define XENOPROF_SYMBOLS_KALLSYMS_H

#include "symbols/packed_names.h"

struct kernel_bytes {
	struct cursor bytes;
	uint64_t address; /* Of the first byte, which is aligned to 8. */
	size_t pointer_size;
	uint64_t text_low, text_high; /* _stext lies between these. */
};

enum kallsyms_result {
	KALLSYMS_FOUND,
	KALLSYMS_ABSENT,
	KALLSYMS_UNKNOWN_LAYOUT,
};

/* @tokens_at_ret may be NULL. */
enum kallsyms_result decode_kallsyms(const struct kernel_bytes *kernel,
				     struct symbol_list **list_ret, uint64_t *tokens_at_ret);

/* NULL unless @image is the body of a xen.gz. */
struct symbol_list *decode_xen_symbols(struct cursor image);

/* The release in a kernel's banner, or NULL. */
char *find_release(struct cursor kernel);

#endif
