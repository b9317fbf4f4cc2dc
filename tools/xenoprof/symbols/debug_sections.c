// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_sections.h"

#include <zlib.h>
#include <zstd.h>

#include "symbols/module_file.h"
#include "util/cursor.h"

/* The libelf of Debian 12 neither knows this number, nor can it unpack such a section. */
#define COMPRESSED_WITH_ZSTD 2

#define GNU_MAGIC "ZLIB"

const char *const debug_section_names[NR_DEBUG_SECTIONS] = {
	[DEBUG_INFO] = ".debug_info",	      [DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_STR] = ".debug_str",	      [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_LINE] = ".debug_line",	      [DEBUG_LINE_STR] = ".debug_line_str",
	[DEBUG_ADDR] = ".debug_addr",	      [DEBUG_RANGES] = ".debug_ranges",
	[DEBUG_RNGLISTS] = ".debug_rnglists",
};

struct reader {
	const struct symbol_file *file;
	Elf *elf;
	size_t *budget;
	GError **error;
};

static void *allocate(const struct reader *reader, uint64_t size)
{
	if (size > *reader->budget)
		return fail_null(
			reader->error,
			"it unpacks to more than %llu GiB; if it is genuine, unpack it with objcopy --decompress-debug-sections",
			MAX_UNPACKED_DWARF >> 30);
	*reader->budget -= size;
	return g_try_malloc(size ?: 1) ?:
		       fail_null(reader->error, "there is no memory for it; raise ulimit -v");
}

static GBytes *unpack(const struct reader *reader, struct cursor packed, uint64_t method,
		      uint64_t size)
{
	g_autofree void *out = NULL;
	uLongf got = size;

	if (packed.failed)
		return fail_null(reader->error, ELF_DAMAGED);
	if (method != ELFCOMPRESS_ZLIB && method != COMPRESSED_WITH_ZSTD)
		return fail_null(
			reader->error,
			"it is compressed with neither zlib nor zstd; unpack it with objcopy --decompress-debug-sections");
	if (!(out = allocate(reader, size)))
		return NULL;
	if (method == COMPRESSED_WITH_ZSTD)
		got = ZSTD_decompress(out, size, packed.next, cursor_left(&packed));
	else if (uncompress(out, &got, packed.next, cursor_left(&packed)) != Z_OK)
		return fail_null(reader->error, ELF_DAMAGED);
	if (got != size)
		return fail_null(reader->error, ELF_DAMAGED);
	return g_bytes_new_take(g_steal_pointer(&out), size);
}

static GBytes *read_section(const struct reader *reader, const GElf_Shdr *header)
{
	struct cursor rest = cursor_at(cursor_over_bytes(reader->file->elf), header->sh_offset);
	struct cursor bytes = cursor_take(&rest, header->sh_size);
	size_t word = gelf_getclass(reader->elf) == ELFCLASS32 ? 4 : 8;

	if (bytes.failed)
		return fail_null(reader->error, ELF_DAMAGED);

	/* Three words come first: the method, the size and the alignment. */
	if (header->sh_flags & SHF_COMPRESSED)
		return unpack(reader, cursor_at(bytes, 3 * word), cursor_uint_at(bytes, 0, 4),
			      cursor_uint_at(bytes, word, word));
	if (g_str_has_prefix(section_name(reader->elf, header), ".z") &&
	    cursor_starts_with(bytes, GNU_MAGIC, 4))
		return unpack(reader, cursor_at(bytes, 12), ELFCOMPRESS_ZLIB,
			      GUINT64_SWAP_LE_BE(cursor_uint_at(bytes, 4, 8)));
	return g_bytes_new_from_bytes(reader->file->elf, header->sh_offset, header->sh_size);
}

/* The enum debug_section for @header, or -1.  Sections in a group hold only types. */
static int identify(Elf *elf, const GElf_Shdr *header, const char *suffix)
{
	const char *name = section_name(elf, header);

	if (header->sh_type == SHT_NOBITS || header->sh_flags & SHF_GROUP || *name != '.')
		return -1;
	name += name[1] == 'z' ? 2 : 1;
	for (int i = 0; i < NR_DEBUG_SECTIONS; i++) {
		const char *stem = debug_section_names[i] + 1;

		if (g_str_has_prefix(name, stem) && !strcmp(name + strlen(stem), suffix))
			return i;
	}
	return -1;
}

/*
 * In a .dwo file, gcc gives each unit its own section.  This concatenates them into a private copy.
 */
static GBytes *join(const struct reader *reader, const GPtrArray *parts)
{
	size_t size = 0;
	uint8_t *all, *next;

	for (size_t i = 0; i < parts->len; i++)
		size += g_bytes_get_size(parts->pdata[i]);
	if (!(all = next = allocate(reader, size)))
		return NULL;
	for (size_t i = 0; i < parts->len; i++) {
		struct cursor part = cursor_over_bytes(parts->pdata[i]);

		next = mempcpy(next, part.next, cursor_left(&part));
	}
	return g_bytes_new_take(all, size);
}

/* libdw assumes that a section's last string is terminated. */
static void drop_open_string(GBytes **strings)
{
	g_autoptr(GBytes) whole = g_steal_pointer(strings);
	struct cursor c = whole ? cursor_over_bytes(whole) : cursor_over(NULL, 0);
	const uint8_t *last = memrchr(c.next, 0, cursor_left(&c));

	if (last)
		*strings = g_bytes_new_from_bytes(whole, 0, last + 1 - c.next);
}

static bool read_kind(const struct reader *reader, int kind, const char *suffix, GBytes **bytes_ret)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	bool is_relocated =
		reader->file->kind == FILE_MODULE && has_symbol_table(reader->elf) && !*suffix;
	size_t first = 0;
	GElf_Shdr header;
	GBytes *part;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    identify(reader->elf, &header, suffix) != kind)
			continue;
		if (!(part = read_section(reader, &header)))
			return false;
		g_ptr_array_add(parts, part);
		first = first ?: elf_ndxscn(section);
		if (!*suffix)
			break;
	}
	if (!parts->len)
		return true;

	*bytes_ret =
		parts->len > 1 || is_relocated ? join(reader, parts) : g_bytes_ref(parts->pdata[0]);
	if (!*bytes_ret)
		return false;
	return !is_relocated ||
	       relocate_section(reader->elf, first, (void *)g_bytes_get_data(*bytes_ret, NULL),
				g_bytes_get_size(*bytes_ret)) ||
	       fail(reader->error, ELF_DAMAGED);
}

bool read_debug_sections(struct debug_sections *sections, const struct symbol_file *file,
			 const char *suffix, size_t *budget, GError **error)
{
	g_autoptr(Elf) elf = open_elf(file->elf, error);
	const struct reader reader = { file, elf, budget, error };

	if (!elf)
		return false;
	sections->is_32bit = gelf_getclass(elf) == ELFCLASS32;
	for (int kind = 0; kind < NR_DEBUG_SECTIONS; kind++)
		if (!read_kind(&reader, kind, suffix, &sections->at[kind]))
			return false;
	drop_open_string(&sections->at[DEBUG_STR]);
	drop_open_string(&sections->at[DEBUG_LINE_STR]);
	return true;
}

void debug_sections_clear(struct debug_sections *sections)
{
	for (int kind = 0; kind < NR_DEBUG_SECTIONS; kind++)
		g_clear_pointer(&sections->at[kind], g_bytes_unref);
}
