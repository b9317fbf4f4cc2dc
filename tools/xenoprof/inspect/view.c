// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/view.h"

#include "unwind/unwind.h"

#define MAX_COPIES 1024

void linux_view_init(struct linux_view *view, struct guest_memory *memory,
		     const struct linux_map *map)
{
	*view = (struct linux_view){ memory, map, 0,
				     g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	memory->pages_left = INT64_MAX;
}

void linux_view_deinit(struct linux_view *view)
{
	g_hash_table_unref(view->pages);
}

void view_refresh(struct linux_view *view)
{
	g_hash_table_remove_all(view->pages);
	guest_set_root(view->memory, view->map->page_table ?: view->memory->root, false);
}

bool view_read_page(struct linux_view *view, uint64_t address, void *to)
{
	/*
	 * No kernel pointer that we follow leads to a process's own memory, so user addresses are
	 * refused.
	 */
	return (view->budget -= PAGE_COST) >= 0 && is_kernel_address(address) &&
	       guest_read(view->memory, address, to, GUEST_PAGE_SIZE);
}

static const uint8_t *find_page(struct linux_view *view, uint64_t address)
{
	void *key = GSIZE_TO_POINTER(address / GUEST_PAGE_SIZE), *page;

	if (--view->budget < 0 || !is_kernel_address(address))
		return NULL;
	if (g_hash_table_lookup_extended(view->pages, key, NULL, &page))
		return page;
	if (g_hash_table_size(view->pages) == MAX_COPIES)
		g_hash_table_remove_all(view->pages);
	page = g_malloc(GUEST_PAGE_SIZE);
	if (!view_read_page(view, address - address % GUEST_PAGE_SIZE, page))
		g_clear_pointer(&page, g_free);
	g_hash_table_insert(view->pages, key, page);
	return page;
}

bool view_read(struct linux_view *view, uint64_t address, void *to, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		const uint8_t *page = find_page(view, address + done);
		size_t offset = (address + done) % GUEST_PAGE_SIZE;

		if (!page) {
			memset((uint8_t *)to + done, 0, size - done);
			return false;
		}
		part = MIN(size - done, GUEST_PAGE_SIZE - offset);
		memcpy((uint8_t *)to + done, page + offset, part);
	}
	return true;
}

uint64_t view_frame(struct linux_view *view, uint64_t address)
{
	int64_t pages_before = view->memory->pages_left;
	uint64_t frame;
	bool is_mapped = --view->budget >= 0 && guest_translate(view->memory, address, &frame);

	view->budget -= PAGE_COST * (pages_before - view->memory->pages_left);
	return is_mapped ? frame : 0;
}

uint64_t view_uint(struct linux_view *view, uint64_t address, size_t size)
{
	uint64_t value = 0;

	return view_read(view, address, &value, MIN(size, sizeof(value))) ? value : 0;
}

uint64_t view_field(struct linux_view *view, uint64_t structure, enum field field)
{
	const struct btf_member_info *info = field_info(view, field);

	if (info->is_bit)
		return view_uint(view, structure + info->offset, 1) >> info->bit & 1;
	return view_uint(view, structure + info->offset, info->size);
}

char *view_string(struct linux_view *view, uint64_t address, size_t limit)
{
	char *text = g_malloc0(limit + 1);

	view_read(view, address, text, limit);
	return text;
}
