/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A program from a guest's page cache, as an ELF file with only the parts needed to name and unwind
 * its code.  The guest caches only pages that it has read lately, so any part may be missing.
 */
#ifndef XENOPROF_INSPECT_ELF_COPY_H
#define XENOPROF_INSPECT_ELF_COPY_H

#include "inspect/files.h"
#include "symbols/elf_file.h"

/* For one program. */
#define MAX_COPIED_BYTES (64 << 20)

enum elf_parts {
	ELF_HEADERS, /* Its segments and its build-id. */
	ELF_TABLES,
};

struct elf_copy {
	Elf *elf; /* NULL if the file is not ELF, or its first page is missing. */

	struct linux_view *view;
	const struct cached_file *file;
	uint8_t *bytes;
	size_t size, pages_left;
	GHashTable *pages; /* By index, for each page that was tried: whether it was cached. */
};

void elf_copy_init(struct elf_copy *copy, struct linux_view *view, const struct cached_file *file,
		   enum elf_parts parts);
void elf_copy_clear(struct elf_copy *copy);
typedef struct elf_copy ElfCopy;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ElfCopy, elf_copy_clear)

#endif
