/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernels that were found in guests lately, so that each is decoded once.  A guest can claim
 * any build-id, so it gets a known kernel's symbols only if its own tables are the same, byte for
 * byte.
 */
#ifndef XENOPROF_SYMBOLS_KNOWN_KERNELS_H
#define XENOPROF_SYMBOLS_KNOWN_KERNELS_H

#include "symbols/guest_memory.h"
#include "symbols/kallsyms.h"
#include "symbols/symbol_file.h"

struct known_kernel {
	struct symbol_file *file;
	/* The origin of place and banner_at, in the guest where it was first found. */
	uint64_t address;
	struct kallsyms_place place;
	uint64_t banner_at;
	uint8_t *tables;
};

void known_kernels_clear(GQueue *known);

/*
 * Takes ownership of @file.  The kernel begins at @address, and @bytes may begin later.  The result
 * is valid until the next call.
 */
const struct known_kernel *known_kernels_add(GQueue *known, struct symbol_file *file,
					     const struct kernel_bytes *bytes,
					     struct kallsyms_place place, uint64_t address);

/* The known kernel that the guest has at @address, or NULL. */
const struct known_kernel *known_kernels_find(GQueue *known, struct guest_memory *memory,
					      uint64_t address);

/* The release in this guest's own banner, or NULL. */
char *known_kernel_release(const struct known_kernel *kernel, struct guest_memory *memory,
			   uint64_t address);

#endif
