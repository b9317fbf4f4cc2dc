/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The entries of a program's .eh_frame.  Nearly every function has one, also if it has no name. */
#ifndef XENOPROF_SYMBOLS_EH_FRAME_H
#define XENOPROF_SYMBOLS_EH_FRAME_H

#include "symbols/elf_file.h"

/* The most that is read of the section, and of its index. */
#define MAX_EH_FRAME_BYTES (32 << 20)

/* A frame description entry. */
struct fde {
	uint64_t start, size; /* Of its code. */
	struct cursor cie; /* Its common information entry, from the version on. */
	struct cursor body; /* What follows the size. */
};

/* The FDEs, sorted by address, with no overlap.  They borrow from @elf. */
GArray *list_fdes(Elf *elf);

static inline const struct fde *fde_at(const GArray *fdes, size_t i)
{
	return &g_array_index(fdes, struct fde, i);
}

/* The FDE whose code begins at @address, or NULL. */
const struct fde *find_fde(GArray *fdes, uint64_t address);

/* The address of .eh_frame according to .eh_frame_hdr, or 0. */
uint64_t find_eh_frame(Elf *elf);

#endif
