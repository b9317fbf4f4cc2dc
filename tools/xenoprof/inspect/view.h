/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading the fields of a running Linux's structures.  The guest runs on, and may lie, so any
 * pointer may lead anywhere.  What cannot be read is 0, and every read is paid for.
 */
#ifndef XENOPROF_INSPECT_VIEW_H
#define XENOPROF_INSPECT_VIEW_H

#include "inspect/layout.h"
#include "symbols/guest_kernel.h"

/* A page from the guest costs so many reads of a page that is at hand. */
#define PAGE_COST 64

/* What stays the same for as long as the kernel runs. */
struct linux_map {
	struct layout layout;
	uint64_t page_table; /* The kernel's own, which no process takes along when it ends. */
	uint64_t direct_map, page_structs;
};

struct linux_view {
	struct guest_memory *memory;
	const struct linux_map *map;
	int64_t budget; /* Once it is spent, all reads fail. */
	GHashTable *pages; /* Copies, by address; NULL for one that cannot be read. */
};

void linux_view_init(struct linux_view *view, struct guest_memory *memory,
		     const struct linux_map *map);
void linux_view_deinit(struct linux_view *view);

/* The reads that follow see the guest as it is then. */
void view_refresh(struct linux_view *view);

bool view_read(struct linux_view *view, uint64_t address, void *to, size_t size);

/* Keeps no copy. */
bool view_read_page(struct linux_view *view, uint64_t address, void *to);

/* By the memory's present page table; 0 if nothing is there. */
uint64_t view_frame(struct linux_view *view, uint64_t address);

uint64_t view_uint(struct linux_view *view, uint64_t address, size_t size);
uint64_t view_field(struct linux_view *view, uint64_t structure, enum field field);

/* Of at most @limit bytes.  It is empty if it cannot be read. */
char *view_string(struct linux_view *view, uint64_t address, size_t limit);

static inline const struct btf_member_info *field_info(const struct linux_view *view,
						       enum field field)
{
	return &view->map->layout.fields[field];
}

static inline uint64_t address_of_field(const struct linux_view *view, uint64_t structure,
					enum field field)
{
	return structure + field_info(view, field)->offset;
}

#endif
