/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading the fields of a running Linux's structures.  The guest runs on, and may lie, so any
 * pointer may lead anywhere.  What cannot be read is 0, and every read is charged to a budget.
 */
#ifndef XENOPROF_INSPECT_VIEW_H
#define XENOPROF_INSPECT_VIEW_H

#include "inspect/layout.h"
#include "symbols/guest_kernel.h"

/* Copying a page from the guest costs this much budget; a read from a copied page costs 1. */
#define PAGE_COST 64

/* What stays the same for as long as the kernel runs. */
struct linux_map {
	struct layout layout;
	uint64_t page_table; /* The kernel's own, which unlike a process's is never freed. */
	uint64_t direct_map, page_structs;
};

struct linux_view {
	struct guest_memory *memory;
	const struct linux_map *map;
	int64_t budget; /* Once it is spent, all reads fail. */
	GHashTable *pages; /* Copies of pages, by address; NULL for an unreadable page. */
};

void linux_view_init(struct linux_view *view, struct guest_memory *memory,
		     const struct linux_map *map);
void linux_view_deinit(struct linux_view *view);

/* Drops the copied pages, so that later reads see the guest's current memory. */
void view_refresh(struct linux_view *view);

bool view_read(struct linux_view *view, uint64_t address, void *to, size_t size);

/* Reads a whole page, and keeps no copy of it. */
bool view_read_page(struct linux_view *view, uint64_t address, void *to);

/* Translates @address by the memory's current page table; returns 0 if it is not mapped. */
uint64_t view_frame(struct linux_view *view, uint64_t address);

uint64_t view_uint(struct linux_view *view, uint64_t address, size_t size);
uint64_t view_field(struct linux_view *view, uint64_t structure, enum field field);

/* Reads at most @limit bytes.  The string is empty if it cannot be read. */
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
