// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/known_kernels.h"

/* About eight of Debian's kernels.  The newest is kept whatever its size. */
#define MAX_SYMBOLS (1 << 20)
#define MAX_KERNELS 8

#define QUICK_CHECK_BYTES 4096
#define BANNER_BYTES 128

static void destroy_kernel(void *data)
{
	struct known_kernel *kernel = data;

	symbol_file_unref(kernel->file);
	g_free(kernel->tables);
	g_free(kernel);
}

void known_kernels_clear(GQueue *known)
{
	g_queue_clear_full(known, destroy_kernel);
}

static size_t count_symbols(const GQueue *known)
{
	size_t count = 0;

	for (const GList *link = known->head; link; link = link->next)
		count += ((const struct known_kernel *)link->data)->file->list->symbols->len;
	return count;
}

const struct known_kernel *known_kernels_add(GQueue *known, struct symbol_file *file,
					     const struct kernel_bytes *bytes,
					     struct kallsyms_place place, uint64_t address)
{
	struct known_kernel *kernel = g_new(struct known_kernel, 1);
	size_t size = cursor_left(&bytes->bytes), skipped = bytes->address - address;

	place.end = MIN(place.end, size);
	*kernel = (struct known_kernel){
		.file = file,
		.address = address,
		.place = place,
		.banner_at = skipped + find_banner(bytes->bytes).next - bytes->bytes.next,
		.tables = g_memdup2(bytes->bytes.next + place.start, place.end - place.start),
	};
	kernel->place.start += skipped;
	kernel->place.end += skipped;
	kernel->place.tokens_at += skipped;
	kernel->place.base_at += place.base_at ? skipped : 0;

	g_queue_push_head(known, kernel);
	while (known->length > MAX_KERNELS ||
	       (known->length > 1 && count_symbols(known) > MAX_SYMBOLS))
		destroy_kernel(g_queue_pop_tail(known));
	return kernel;
}

static bool has_same_tables(const struct known_kernel *kernel, struct guest_memory *memory,
			    uint64_t address, size_t size)
{
	const struct kallsyms_place *place = &kernel->place;
	uint64_t base_at = place->base_at - place->start, base;
	g_autofree uint8_t *tables = g_malloc(size);

	if (!guest_read(memory, address + place->start, tables, size))
		return false;
	if (place->base_at && base_at + sizeof(base) <= size) {
		memcpy(&base, tables + base_at, sizeof(base));
		base -= address - kernel->address;
		memcpy(tables + base_at, &base, sizeof(base));
	}
	return !memcmp(tables, kernel->tables, size);
}

char *known_kernel_release(const struct known_kernel *kernel, struct guest_memory *memory,
			   uint64_t address)
{
	uint8_t banner[BANNER_BYTES];

	guest_read(memory, address + kernel->banner_at, banner, sizeof(banner));
	return find_release(cursor_over(banner, sizeof(banner)));
}

static bool is_in_guest(const struct known_kernel *kernel, struct guest_memory *memory,
			uint64_t address)
{
	g_autofree char *release = known_kernel_release(kernel, memory, address);
	size_t size = kernel->place.end - kernel->place.start;

	return release && (kernel->place.can_slide || address == kernel->address) &&
	       has_same_tables(kernel, memory, address, MIN(size, QUICK_CHECK_BYTES)) &&
	       has_same_tables(kernel, memory, address, size);
}

const struct known_kernel *known_kernels_find(GQueue *known, struct guest_memory *memory,
					      uint64_t address)
{
	for (GList *link = known->head; link; link = link->next) {
		if (is_in_guest(link->data, memory, address)) {
			g_queue_unlink(known, link);
			g_queue_push_head_link(known, link);
			return link->data;
		}
	}
	return NULL;
}
