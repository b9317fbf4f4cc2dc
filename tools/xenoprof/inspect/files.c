// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/files.h"

#define MAX_PATH_STEPS 64
#define MAX_FILE_NAME 255

/* An entry of an xarray is a pointer, a value, or with these bits a node or a sibling's number. */
#define XARRAY_KIND_MASK 3
#define XARRAY_INTERNAL 2
#define XARRAY_NR_SLOTS 64
#define XARRAY_MAX_HEIGHT 11

#define MAX_FOLIO_PAGES (1 << 18)

struct cached_file identify_file(struct linux_view *view, uint64_t cache)
{
	uint64_t inode = view_field(view, cache, CACHE_INODE);

	return (struct cached_file){ cache,
				     view_field(view, inode, INODE_NUMBER),
				     view_field(view, inode, INODE_GENERATION),
				     view_field(view, inode, INODE_SIZE),
				     view_field(view, inode, INODE_SECONDS),
				     view_field(view, inode, INODE_NANOSECONDS),
				     0 };
}

struct cached_file identify_vdso(struct linux_view *view, uint64_t mm, uint64_t start)
{
	uint64_t image =
		view_field(view, mm, MM_VDSO) == start ? view_field(view, mm, MM_VDSO_IMAGE) : 0;

	return (struct cached_file){ .size = view_field(view, image, VDSO_SIZE),
				     .bytes = view_field(view, image, VDSO_BYTES) };
}

bool is_file_unchanged(struct linux_view *view, const struct cached_file *file)
{
	const struct cached_file now = file->cache ? identify_file(view, file->cache) : *file;

	return !memcmp(&now, file, sizeof(now));
}

char *read_file_path(struct linux_view *view, uint64_t file)
{
	uint64_t mount =
		view_field(view, file, FILE_MOUNT) - field_info(view, MOUNT_PUBLIC_PART)->offset;
	uint64_t dentry = view_field(view, file, FILE_DENTRY);
	GString *path = g_string_new(NULL);

	for (int step = 0; step < MAX_PATH_STEPS && path->len < PATH_MAX - MAX_FILE_NAME; step++) {
		uint64_t parent = view_field(view, dentry, DENTRY_PARENT);
		g_autofree char *name = NULL;

		if (dentry == view_field(view, mount, MOUNT_ROOT)) {
			if (view_field(view, mount, MOUNT_PARENT) == mount)
				break;
			dentry = view_field(view, mount, MOUNT_POINT);
			mount = view_field(view, mount, MOUNT_PARENT);
			continue;
		}
		name = view_string(view, view_field(view, dentry, DENTRY_NAME), MAX_FILE_NAME);
		g_string_prepend_c(g_string_prepend(path, name), '/');
		if (parent == dentry)
			break;
		dentry = parent;
	}
	return g_string_free(path, false);
}

static bool is_node(uint64_t entry)
{
	return (entry & XARRAY_KIND_MASK) == XARRAY_INTERNAL && entry > GUEST_PAGE_SIZE;
}

static uint64_t read_slot(struct linux_view *view, uint64_t node, uint64_t slot)
{
	return view_uint(
		view, address_of_field(view, node, XARRAY_SLOTS) + slot % XARRAY_NR_SLOTS * 8, 8);
}

static uint64_t find_folio(struct linux_view *view, uint64_t cache, uint64_t index)
{
	uint64_t entry = view_field(view, cache, CACHE_PAGES);
	unsigned int shift = view_field(view, entry - XARRAY_INTERNAL, XARRAY_SHIFT) % 64;

	if (is_node(entry) ? index >> shift >= XARRAY_NR_SLOTS : index)
		return 0;
	for (int height = 0; is_node(entry) && height < XARRAY_MAX_HEIGHT; height++) {
		uint64_t node = entry - XARRAY_INTERNAL;

		entry = read_slot(view, node, index >> view_field(view, node, XARRAY_SHIFT) % 64);

		/* A folio of several pages is in the first of its slots. */
		if ((entry & XARRAY_KIND_MASK) == XARRAY_INTERNAL && !is_node(entry))
			entry = read_slot(view, node, entry >> 2);
	}
	return entry & XARRAY_KIND_MASK ? 0 : entry;
}

/* Returns the address of the page's bytes, or 0. */
static uint64_t find_file_page(struct linux_view *view, const struct cached_file *file,
			       uint64_t index)
{
	const struct linux_map *map = view->map;
	uint64_t folio, part, frame;

	if (!file->cache)
		return file->bytes + index * GUEST_PAGE_SIZE;
	folio = find_folio(view, file->cache, index);
	part = index - view_field(view, folio, FOLIO_INDEX);
	frame = (folio - map->page_structs) / field_info(view, PAGE_STRUCT)->size + part;
	if (view_field(view, folio, FOLIO_CACHE) != file->cache || part >= MAX_FOLIO_PAGES ||
	    !(view_field(view, folio, FOLIO_FLAGS) >> map->layout.up_to_date_bit & 1))
		return 0;
	return map->direct_map + frame * GUEST_PAGE_SIZE;
}

void read_file_pages(struct linux_view *view, const struct cached_file *file, uint64_t first,
		     size_t count, uint8_t *to, bool *are_there)
{
	uint64_t addresses[MAX_PAGES_AT_ONCE];

	for (size_t i = 0; i < count; i++) {
		addresses[i] = find_file_page(view, file, first + i);
		are_there[i] = view_read_page(view, addresses[i], to + i * GUEST_PAGE_SIZE);
	}

	/* The guest may have evicted a page meanwhile, and put anything into its frame. */
	view_refresh(view);
	for (size_t i = 0; i < count; i++)
		are_there[i] =
			are_there[i] && find_file_page(view, file, first + i) == addresses[i];
}
