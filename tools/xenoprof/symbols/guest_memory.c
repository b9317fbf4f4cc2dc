// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/guest_memory.h"

#include "arch/native.h"
#include "util/pace.h"

#define PAGE_SHIFT 12
#define LEVEL_BITS 9
#define PRESENT 0x1

#define BATCH 512

void guest_memory_close(struct guest_memory *memory)
{
	if (memory && memory->close)
		memory->close(memory->context);
	g_free(memory);
}

static bool fetch(struct guest_memory *memory, const uint64_t *frames, size_t count, uint8_t *to)
{
	memory->pages_left -= count;
	if (memory->pages_left >= 0)
		return memory->read_frames(memory->context, frames, count, to);
	memset(to, 0, count * GUEST_PAGE_SIZE);
	return false;
}

static bool walk(frame_mapper *map, void *context, unsigned int levels, uint64_t address,
		 uint64_t *frame)
{
	uint64_t page = address >> PAGE_SHIFT;

	for (int level = levels - 1; level >= 0; level--) {
		const void *table = map(context, *frame);
		uint64_t below = (1ULL << level * LEVEL_BITS) - 1;
		uint64_t entry = cursor_uint_at(
			cursor_over(table, GUEST_PAGE_SIZE),
			8 * (page >> level * LEVEL_BITS & ((1 << LEVEL_BITS) - 1)), 8);

		if (!(entry & PRESENT))
			return false;
		*frame = entry >> PAGE_SHIFT & NATIVE_FRAME_MASK;
		if (native_is_large_page(entry) && (level == 1 || level == 2)) {
			*frame = (*frame & ~below) | (page & below);
			break;
		}
	}
	return true;
}

uint64_t guest_find_frame(frame_mapper *map, void *context, uint64_t root, unsigned int levels,
			  uint64_t address)
{
	return walk(map, context, levels, address, &root) ? root : 0;
}

struct descent {
	struct guest_memory *memory;
	struct cached_table *table; /* For the next level. */
};

/* A table that cannot be read is all zeros, so nothing is mapped through it. */
static const void *copy_table(void *context, uint64_t frame)
{
	struct descent *descent = context;
	struct cached_table *table = descent->table++;

	if (!table->is_valid || table->frame != frame)
		fetch(descent->memory, &frame, 1, table->entries);
	table->is_valid = true;
	table->frame = frame;
	return table->entries;
}

bool guest_translate(struct guest_memory *memory, uint64_t address, uint64_t *frame_ret)
{
	*frame_ret = memory->root;
	return walk(copy_table, &(struct descent){ memory, memory->tables }, memory->levels,
		    address, frame_ret);
}

void guest_set_root(struct guest_memory *memory, uint64_t frame, bool may_be_user_half)
{
	const uint64_t frames[] = { frame, frame + NATIVE_KERNEL_ROOT_OFFSET };
	uint64_t pair[2][GUEST_PAGE_SIZE / sizeof(uint64_t)];

	memory->root = frame;
	for (size_t i = 0; i < G_N_ELEMENTS(memory->tables); i++)
		memory->tables[i].is_valid = false;
	if (may_be_user_half && fetch(memory, frames, 2, (uint8_t *)pair) &&
	    native_is_isolated_pair(frame, pair[0], pair[1]))
		memory->root = frames[1];
}

static bool read_by_pages(struct guest_memory *memory, uint64_t address, void *to, size_t size)
{
	g_autofree uint8_t *pages =
		g_malloc(MIN(size / GUEST_PAGE_SIZE + 2, BATCH) * GUEST_PAGE_SIZE);
	bool is_whole = true;

	while (size) {
		size_t skip = address % GUEST_PAGE_SIZE, count = 0, part;
		uint64_t frames[BATCH];

		while (count < BATCH && count * GUEST_PAGE_SIZE < skip + size &&
		       guest_translate(memory, address + count * GUEST_PAGE_SIZE, &frames[count]))
			count++;

		part = MIN(size, (count ?: 1) * GUEST_PAGE_SIZE - skip);
		is_whole &= count && fetch(memory, frames, count, pages);
		if (count)
			memcpy(to, pages + skip, part);
		else
			memset(to, 0, part);
		address += part;
		to = (uint8_t *)to + part;
		size -= part;
	}
	return is_whole;
}

bool guest_read(struct guest_memory *memory, uint64_t address, void *to, size_t size)
{
	if (size > GUEST_PAGE_SIZE * 16)
		pace();
	return memory->read_virtual ? memory->read_virtual(memory->context, address, to, size) :
				      read_by_pages(memory, address, to, size);
}

GBytes *guest_read_bytes(struct guest_memory *memory, uint64_t address, uint64_t size, size_t limit)
{
	g_autofree void *data =
		size && size <= limit && memory->pages_left > 0 ? g_malloc(size) : NULL;

	if (!data || !guest_read(memory, address, data, size))
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&data), size);
}
