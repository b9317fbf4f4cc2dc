/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's files, as far as its page cache has them. */
#ifndef XENOPROF_INSPECT_FILES_H
#define XENOPROF_INSPECT_FILES_H

#include "inspect/view.h"

/* These fields together distinguish one version of a file from any other. */
struct cached_file {
	uint64_t cache; /* The address of its address_space. */
	uint64_t inode, generation, size, seconds, nanoseconds;
	uint64_t bytes; /* For the vDSO, which sets only this and size: its address. */
};

struct cached_file identify_file(struct linux_view *view, uint64_t cache);

/* The process's vDSO, if it is mapped at @start.  Otherwise the result has size 0. */
struct cached_file identify_vdso(struct linux_view *view, uint64_t mm, uint64_t start);

bool is_file_unchanged(struct linux_view *view, const struct cached_file *file);

/* The path as the process sees it, even in a container.  @file is the address of a struct file. */
char *read_file_path(struct linux_view *view, uint64_t file);

/*
 * Copies @count pages from @first on, all of which must be within the file.  @are_there says which
 * of them were in the page cache.  The other pages' bytes are undefined.
 */
#define MAX_PAGES_AT_ONCE 64
void read_file_pages(struct linux_view *view, const struct cached_file *file, uint64_t first,
		     size_t count, uint8_t *to, bool *are_there);

#endif
