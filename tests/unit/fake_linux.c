// SPDX-License-Identifier: GPL-2.0-or-later
#include "fake_linux.h"

#define BASE 0xffff888000000000
#define STRUCT_BYTES 2048
#define ARRAYS_AT 1024
#define NODE_SLOTS 64
#define MAX_FILE_PAGES (NODE_SLOTS * NODE_SLOTS)
#define PAGE_STRUCT_BYTES 32

#define MAPLE_LEAF (1 << 3 | 2)
#define MAPLE_INNER (3 << 3 | 2)
#define XARRAY_NODE 2

static bool read_virtual(void *context, uint64_t address, void *to, size_t size)
{
	const struct fake_linux *guest = context;
	struct cursor rest = cursor_at(cursor_over(guest->bytes, guest->size), address - BASE);
	const uint8_t *from = cursor_bytes(&rest, size);

	return from && memcpy(to, from, size);
}

static uint64_t allocate(struct fake_linux *guest, size_t size)
{
	guest->used += size;
	return BASE + guest->used - size;
}

static void set_word(struct fake_linux *guest, uint64_t address, uint64_t value)
{
	memcpy(guest->bytes + (address - BASE), &value, sizeof(value));
}

static void set_element(struct fake_linux *guest, uint64_t structure, enum field field, size_t i,
			uint64_t value)
{
	set_word(guest, address_of_field(&guest->view, structure, field) + 8 * i, value);
}

void fake_set(struct fake_linux *guest, uint64_t structure, enum field field, uint64_t value)
{
	set_element(guest, structure, field, 0, value);
}

static void lay_out(struct layout *layout, bool has_vma_list)
{
	for (enum field field = 0; field < NR_FIELDS; field++)
		layout->fields[field] = (struct btf_member_info){ .offset = 16 * field, .size = 8 };
	G_STATIC_ASSERT(16 * NR_FIELDS <= ARRAYS_AT);
	layout->fields[MAPLE_PIVOTS].offset = layout->fields[MAPLE_GAP_PIVOTS].offset = 8;
	layout->fields[MAPLE_SLOTS].offset = layout->fields[MAPLE_GAP_SLOTS].offset = 128;
	layout->fields[XARRAY_SLOTS].offset = ARRAYS_AT;
	layout->fields[FOLIO_FLAGS].offset = 0;
	layout->fields[FOLIO_CACHE].offset = 8;
	layout->fields[FOLIO_INDEX].offset = 16;
	layout->fields[PAGE_STRUCT].size = PAGE_STRUCT_BYTES;
	layout->fields[VMA_NEXT].size = has_vma_list ? 8 : 0;
}

static uint64_t add_dentry(struct fake_linux *guest, uint64_t parent, const char *name)
{
	uint64_t dentry = allocate(guest, STRUCT_BYTES);

	strcpy((char *)guest->bytes + (dentry + ARRAYS_AT - BASE), name);
	fake_set(guest, dentry, DENTRY_NAME, dentry + ARRAYS_AT);
	fake_set(guest, dentry, DENTRY_PARENT, parent ?: dentry);
	return dentry;
}

static uint64_t add_mount(struct fake_linux *guest, uint64_t parent, uint64_t point, uint64_t root)
{
	uint64_t mount = allocate(guest, STRUCT_BYTES);

	fake_set(guest, mount, MOUNT_PARENT, parent ?: mount);
	fake_set(guest, mount, MOUNT_POINT, point);
	fake_set(guest, mount, MOUNT_ROOT, root);
	return mount;
}

/* /srv is a file system of its own. */
static void add_path(struct fake_linux *guest)
{
	uint64_t top = add_dentry(guest, 0, "/"), inner = add_dentry(guest, 0, "/");
	uint64_t outer = add_mount(guest, 0, 0, top);
	uint64_t mount = add_mount(guest, outer, add_dentry(guest, top, "srv"), inner);

	guest->dentry = add_dentry(guest, add_dentry(guest, inner, "bin"), "job");
	fake_set(guest, guest->file, FILE_DENTRY, guest->dentry);
	fake_set(guest, guest->file, FILE_MOUNT,
		 address_of_field(&guest->view, mount, MOUNT_PUBLIC_PART));
}

/* Each folio has two pages, unless one of them is evicted. */
static void add_page_cache(struct fake_linux *guest, size_t nr_pages, uint64_t evicted)
{
	uint64_t root = allocate(guest, STRUCT_BYTES), node = 0;

	guest->map.page_structs = allocate(guest, MAX_FILE_PAGES * PAGE_STRUCT_BYTES);
	guest->map.direct_map = BASE + FAKE_STRUCTS_BYTES;
	fake_set(guest, guest->cache, CACHE_PAGES, root + XARRAY_NODE);
	fake_set(guest, root, XARRAY_SHIFT, 6);
	for (size_t i = 0, slot = 0; i < nr_pages; slot = ++i % NODE_SLOTS) {
		uint64_t folio = guest->map.page_structs + i * PAGE_STRUCT_BYTES;
		bool is_tail = slot % 2 && !(evicted >> (slot - 1) & 1);

		if (!slot) {
			node = allocate(guest, STRUCT_BYTES);
			set_element(guest, root, XARRAY_SLOTS, i / NODE_SLOTS, node + XARRAY_NODE);
		}
		if (evicted >> slot & 1)
			continue;
		set_element(guest, node, XARRAY_SLOTS, slot,
			    is_tail ? (slot - 1) << 2 | XARRAY_NODE : folio);
		fake_set(guest, folio, FOLIO_FLAGS, !is_tail);
		fake_set(guest, folio, FOLIO_CACHE, guest->cache);
		fake_set(guest, folio, FOLIO_INDEX, i);
	}
}

static void add_vmas(struct fake_linux *guest, size_t size, bool has_vma_list)
{
	uint64_t leaf = allocate(guest, STRUCT_BYTES);

	fake_set(guest, guest->vma, VMA_START, FAKE_CODE_AT);
	fake_set(guest, guest->vma, VMA_END, FAKE_CODE_AT + size);
	fake_set(guest, guest->vma, VMA_MM, guest->mm);
	fake_set(guest, guest->vma, VMA_FLAGS, 5);
	fake_set(guest, guest->vma, VMA_FILE, guest->file);

	set_element(guest, leaf, MAPLE_PIVOTS, 0, FAKE_CODE_AT - 1);
	set_element(guest, leaf, MAPLE_PIVOTS, 1, FAKE_CODE_AT + size - 1);
	set_element(guest, leaf, MAPLE_SLOTS, 1, guest->vma);
	fake_set(guest, guest->tree, MAPLE_GAP_PIVOTS, UINT64_MAX);
	fake_set(guest, guest->tree, MAPLE_GAP_SLOTS, leaf | MAPLE_LEAF);
	fake_set(guest, guest->mm, MM_VMAS, has_vma_list ? guest->vma : guest->tree | MAPLE_INNER);
}

struct fake_linux *fake_linux_create(struct cursor file, uint64_t evicted, bool has_vma_list)
{
	struct fake_linux *guest = g_new0(struct fake_linux, 1);
	size_t size = MIN(cursor_left(&file), (MAX_FILE_PAGES - 1) * GUEST_PAGE_SIZE);
	size_t nr_pages = size / GUEST_PAGE_SIZE + 1;
	uint64_t inode;

	guest->size = FAKE_STRUCTS_BYTES + nr_pages * GUEST_PAGE_SIZE;
	guest->bytes = g_malloc0(guest->size);
	memcpy(guest->bytes + FAKE_STRUCTS_BYTES, file.next, size);
	guest->memory.read_virtual = read_virtual;
	guest->memory.context = guest;
	lay_out(&guest->map.layout, has_vma_list);
	linux_view_init(&guest->view, &guest->memory, &guest->map);

	guest->task = allocate(guest, STRUCT_BYTES);
	guest->mm = allocate(guest, STRUCT_BYTES);
	guest->vma = allocate(guest, STRUCT_BYTES);
	guest->tree = allocate(guest, STRUCT_BYTES);
	guest->file = allocate(guest, STRUCT_BYTES);
	guest->cache = allocate(guest, STRUCT_BYTES);
	inode = allocate(guest, STRUCT_BYTES);
	fake_set(guest, guest->task, TASK_PID, FAKE_PID);
	fake_set(guest, guest->task, TASK_LEADER, guest->task);
	fake_set(guest, guest->task, TASK_NAME, 'j' | 'o' << 8 | 'b' << 16);
	fake_set(guest, guest->task, TASK_MM, guest->mm);
	fake_set(guest, guest->file, FILE_CACHE, guest->cache);
	fake_set(guest, guest->cache, CACHE_INODE, inode);
	fake_set(guest, inode, INODE_SIZE, size);

	add_vmas(guest, nr_pages * GUEST_PAGE_SIZE, has_vma_list);
	add_path(guest);
	add_page_cache(guest, nr_pages, evicted);
	return guest;
}

void fake_linux_destroy(struct fake_linux *guest)
{
	linux_view_deinit(&guest->view);
	g_free(guest->bytes);
	g_free(guest);
}

void fake_sample(struct fake_linux *guest, struct process_scan *scan, uint64_t ip, uint64_t time_ns)
{
	const struct xenoprof2_sample sample = {
		.mode = XENOPROF2_MODE_USER, .time = time_ns, .ip = ip, .address_space = 1
	};
	struct linux_view *view = &guest->view;

	view->budget = PAGE_COST * 16384;
	view_refresh(view);
	process_scan_init(scan);
	scan->now_ns = time_ns + 1;
	sampled_processes_add(
		scan->sampled_processes, NULL, &sample,
		(const uint64_t[]){ [WORD_TASK] = guest->task,
				    [WORD_LEADER] = guest->task,
				    [WORD_PID] = (uint16_t)view_field(view, guest->task, TASK_PID),
				    [WORD_STARTED] = view_field(view, guest->task, TASK_STARTED),
				    [WORD_EXECS] = view_field(view, guest->task, TASK_EXECS) },
		0);
}
