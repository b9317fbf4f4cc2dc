/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * perf knows only one kernel, and one image at each address of a process.  So each process of a
 * domain becomes a pseudo-process that maps Xen, the kernel and its programs alike.  Where two
 * images have been at one address, it gets a further pseudo-process.
 */
#ifndef XENOPROF_EXPORT_PERF_SPACES_H
#define XENOPROF_EXPORT_PERF_SPACES_H

#include "account/aggregate.h"

/* Addresses that belong to one image. */
struct region {
	uint64_t first, last;
	const struct image *image; /* NULL for an address that must stay without a name. */
	uint64_t offset; /* Of the first address, in the image's file. */
};

struct perf_frame {
	uint64_t ip;
	struct region region;
};

/* Callbacks that write the records that must precede a sample. */
struct space_listener {
	void (*on_process)(void *context, uint32_t pid, const struct counted *counted);
	void (*on_region)(void *context, uint32_t pid, const struct region *region);
	void *context;
};

struct perf_spaces *perf_spaces_create(struct space_listener listener);
void perf_spaces_destroy(struct perf_spaces *spaces);

/*
 * Returns the pid of a pseudo-process in which all @frames have their right names.  If the frames'
 * images overlap each other, some are moved, and those frames' ip is changed.
 */
uint32_t place_frames(struct perf_spaces *spaces, const struct counted *counted,
		      struct perf_frame *frames, size_t count);

#endif
