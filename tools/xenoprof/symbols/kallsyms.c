// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kallsyms.h"

#include <elf.h>

#define MAX_TOKEN_TABLES 4
#define MAX_RELEASE 64
#define BANNER "Linux version "

enum encoding {
	ABSOLUTE, /* Up to 4.5, and without KALLSYMS_BASE_RELATIVE up to 6.10. */
	FROM_BASE, /* From 4.6. */
	FROM_ITSELF, /* From 7.0. */
};

/* The addresses came before the count up to 6.3, and have followed the tokens since. */
static const struct layout {
	enum encoding encoding;
	bool is_last;
} layouts[] = {
	{ FROM_BASE, true }, { FROM_BASE, false }, { FROM_ITSELF, true },
	{ ABSOLUTE, true },  { ABSOLUTE, false },
};

static bool any_negative(struct cursor offsets, uint32_t count)
{
	while (count--)
		if ((int32_t)cursor_uint(&offsets, 4) < 0)
			return true;
	return false;
}

/* The base is the first symbol: _text, or _stext just after it. */
static bool relocates_base(const struct kernel_bytes *kernel, uint64_t base_at, uint64_t place,
			   uint64_t value)
{
	const struct linux_layout *layout = &kernel->unrelocated.arch->linux_image;
	uint64_t start = place - base_at;

	if (!kernel->unrelocated.is_address_unknown)
		return start == kernel->address;
	return is_in_window(layout->window, start) && start % layout->alignment == 0 &&
	       (value == start || value == start + layout->stext_offset);
}

/* Nothing in a raw image tells where the entries are, so look at every aligned word. */
static uint64_t find_relocated_base(const struct kernel_bytes *kernel, uint64_t base_at)
{
	const struct architecture *arch = kernel->unrelocated.arch;

	for (struct cursor c = kernel->unrelocated.file;
	     arch && cursor_left(&c) >= sizeof(Elf64_Rela);) {
		uint64_t place = cursor_uint(&c, 8);

		if (place >= arch->kernel_half && cursor_uint_at(c, 0, 8) == arch->relative &&
		    relocates_base(kernel, base_at, place, cursor_uint_at(c, 8, 8)))
			return cursor_uint_at(c, 8, 8);
	}
	return 0;
}

/* Returns whether the addresses rise, as the real ones do. */
static bool read_addresses(const struct kernel_bytes *kernel, const struct packed_names *names,
			   struct layout layout, uint64_t *addresses,
			   struct kallsyms_place *place_ret)
{
	size_t pointer = kernel->pointer_size, width = layout.encoding == ABSOLUTE ? pointer : 4;

	/* Padding after the count shows that the tables are aligned to more than a pointer. */
	uint64_t alignment =
		names->names_at - names->count_at > 8 ? names->names_at - names->count_at : pointer;
	uint64_t size = ((uint64_t)names->count * width + alignment - 1) & -alignment;
	uint64_t at = layout.is_last ?
			      names->index_end :
			      names->count_at - size - (layout.encoding == FROM_BASE ? pointer : 0);
	uint64_t base = cursor_uint_at(kernel->bytes, at + size, pointer);
	struct cursor c = cursor_at(kernel->bytes, at);

	/*
	 * Up to 6.14, per-CPU variables were absolute, and a negative value marked a relative one.
	 */
	bool has_absolute_percpu = layout.encoding == FROM_BASE && any_negative(c, names->count);

	*place_ret = (struct kallsyms_place){
		.start = MIN(at, names->count_at),
		.end = MAX(at + size + (layout.encoding == FROM_BASE ? pointer : 0),
			   names->index_end),
		.tokens_at = names->tokens_at,
		.base_at = layout.encoding == FROM_BASE ? at + size : 0,
		.can_slide = layout.encoding != ABSOLUTE,
	};
	for (uint32_t i = 0; i < names->count; i++) {
		uint64_t value = cursor_uint(&c, width);

		if (layout.encoding == FROM_ITSELF)
			value = kernel->address + at + 4 * (uint64_t)i + (int32_t)value;
		else if (has_absolute_percpu && (int32_t)value < 0)
			value = base - 1 - (int32_t)value;
		else if (layout.encoding == FROM_BASE && !has_absolute_percpu)
			value += base;

		addresses[i] = pointer == 4 ? (uint32_t)value : value;
		if (c.failed || (i && addresses[i] < addresses[i - 1]))
			return false;
	}

	if (layout.encoding == FROM_BASE && !base && !has_absolute_percpu) {
		base = find_relocated_base(kernel, at + size);
		for (uint32_t i = 0; i < names->count; i++)
			addresses[i] += base;
	}
	return true;
}

static struct symbol_list *try_layouts(const struct kernel_bytes *kernel,
				       const struct packed_names *names,
				       struct kallsyms_place *place_ret)
{
	g_autofree uint64_t *addresses = g_new(uint64_t, names->count);

	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
		g_autoptr(SymbolList) list = NULL;
		uint64_t start;

		if (!read_addresses(kernel, names, layouts[i], addresses, place_ret))
			continue;
		list = expand_names(names, addresses);
		if (!list)
			return NULL;
		start = symbol_list_address(list, "_stext");
		if (start >= kernel->text_low && start <= kernel->text_high &&
		    addresses[names->count - 1] > start)
			return g_steal_pointer(&list);
	}
	return NULL;
}

enum kallsyms_result decode_kallsyms(const struct kernel_bytes *kernel,
				     struct symbol_list **list_ret,
				     struct kallsyms_place *place_ret)
{
	struct kallsyms_place unwanted;
	struct packed_names names = {};
	int tables = 0;

	for (; tables < MAX_TOKEN_TABLES && find_tokens(&names, kernel->bytes, names.index_end);
	     tables++) {
		*list_ret = find_names(&names) ?
				    try_layouts(kernel, &names, place_ret ?: &unwanted) :
				    NULL;
		if (*list_ret)
			return KALLSYMS_FOUND;
	}
	return tables ? KALLSYMS_UNKNOWN_LAYOUT : KALLSYMS_ABSENT;
}

static int compare_addresses(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/*
 * The table has offsets from an origin that the image does not state, and that has moved between
 * releases.  Infer it by majority vote from the image's pointers to its own symbols.
 */
static uint64_t find_xen_origin(struct cursor image, const uint64_t *offsets, size_t count)
{
	const struct xen_layout *xen = &x86_64_architecture.xen_image;
	uint64_t origin = 0, lead = 0;

	while (cursor_left(&image)) {
		uint64_t word = cursor_uint(&image, 8), offset = word & xen->offset_mask;

		if (!is_in_window(xen->window, word) ||
		    !bsearch(&offset, offsets, count, sizeof(offset), compare_addresses))
			continue;
		if (!lead)
			origin = word - offset;
		lead += origin == word - offset ? 1 : -1;
	}
	return lead > 1 ? origin : 0;
}

struct symbol_list *decode_xen_symbols(struct cursor image)
{
	g_autofree uint64_t *addresses = NULL;
	struct packed_names names;
	struct cursor offsets;
	uint64_t origin;

	if (!find_tokens(&names, image, 0) || !find_names(&names))
		return NULL;

	addresses = g_new(uint64_t, names.count);
	offsets = cursor_at(image, names.count_at - 4 * (uint64_t)names.count);
	for (uint32_t i = 0; i < names.count; i++) {
		addresses[i] = cursor_uint(&offsets, 4);
		if (offsets.failed || (i && addresses[i] < addresses[i - 1]))
			return NULL;
	}

	origin = find_xen_origin(image, addresses, names.count);
	for (uint32_t i = 0; i < names.count; i++)
		addresses[i] += origin;
	return origin ? expand_names(&names, addresses) : NULL;
}

static size_t release_length(struct cursor banner)
{
	size_t length = 0;

	if (!cursor_starts_with(banner, BANNER, strlen(BANNER)) ||
	    !g_ascii_isdigit(cursor_uint_at(banner, strlen(BANNER), 1)))
		return 0;
	while (length < MAX_RELEASE &&
	       g_ascii_isgraph(cursor_uint_at(banner, strlen(BANNER) + length, 1)))
		length++;
	return length;
}

struct cursor find_banner(struct cursor kernel)
{
	while (cursor_seek(&kernel, BANNER, strlen(BANNER)) && !release_length(kernel))
		cursor_bytes(&kernel, strlen(BANNER));
	return kernel;
}

char *find_release(struct cursor kernel)
{
	struct cursor banner = find_banner(kernel);
	size_t length = release_length(banner);

	return length ? g_strndup((const char *)banner.next + strlen(BANNER), length) : NULL;
}
