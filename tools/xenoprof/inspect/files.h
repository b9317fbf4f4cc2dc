/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's files, as far as its page cache has them. */
#ifndef XENOPROF_INSPECT_FILES_H
#define XENOPROF_INSPECT_FILES_H

#include "inspect/view.h"

/* All of it together tells one version of a file from any other. */
struct cached_file {
	uint64_t cache; /* The address of its address_space. */
	uint64_t inode, generation, size, seconds, nanoseconds;
	uint64_t bytes; /* In the place of all that but the size, for the vDSO: where it is. */
};

struct cached_file identify_file(struct linux_view *view, uint64_t cache);

/* That of the process, if its VMA begins at @start.  Else its size is 0. */
struct cached_file identify_vdso(struct linux_view *view, uint64_t mm, uint64_t start);

bool is_file_unchanged(struct linux_view *view, const struct cached_file *file);

/* As the process would name it, also in a container.  @file is the address of a struct file. */
char *read_file_path(struct linux_view *view, uint64_t file);

/*
 * Copies @count pages from @first on, which the file must have.  Sets the entry in @are_there of
 * each that the guest had in memory.  The others' bytes are undefined.
 */
#define MAX_PAGES_AT_ONCE 64
void read_file_pages(struct linux_view *view, const struct cached_file *file, uint64_t first,
		     size_t count, uint8_t *to, bool *are_there);

#endif
