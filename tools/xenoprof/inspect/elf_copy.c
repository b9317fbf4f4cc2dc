// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/elf_copy.h"

#include <sys/mman.h>

#include "symbols/eh_frame.h"
#include "symbols/go_table.h"
#include "symbols/segments.h"

#define MAX_FILE_BYTES (4ULL << 30)
#define MAX_SECTIONS 1024
#define MAX_SMALL_PART 16384

/*
 * Fills missing pages.  No name, length or instruction consists of this byte, so no parser mistakes
 * a gap for content.
 */
#define MISSING_BYTE 0xff

static bool was_tried(const struct elf_copy *copy, uint64_t page)
{
	return g_hash_table_contains(copy->pages, GSIZE_TO_POINTER(page));
}

/* Returns how many pages it handled, from @first on. */
static size_t copy_pages(struct elf_copy *copy, uint64_t first, uint64_t end)
{
	uint8_t *to = copy->bytes + first * GUEST_PAGE_SIZE;
	bool are_there[MAX_PAGES_AT_ONCE];
	size_t count = 1;

	while (count < MAX_PAGES_AT_ONCE && first + count < end && !was_tried(copy, first + count))
		count++;
	read_file_pages(copy->view, copy->file, first, count, to, are_there);
	for (size_t i = 0; i < count; i++) {
		if (!are_there[i])
			memset(to + i * GUEST_PAGE_SIZE, MISSING_BYTE, GUEST_PAGE_SIZE);
		g_hash_table_insert(copy->pages, GSIZE_TO_POINTER(first + i),
				    GINT_TO_POINTER(are_there[i]));
	}
	return count;
}

enum presence { TOO_LARGE, WITH_GAPS, WHOLE };

static enum presence copy_range(struct elf_copy *copy, uint64_t offset, uint64_t size)
{
	uint64_t first = offset / GUEST_PAGE_SIZE;
	uint64_t end = (offset + size + GUEST_PAGE_SIZE - 1) / GUEST_PAGE_SIZE;
	bool is_whole = true;

	if (offset > copy->size || size > copy->size - offset || end - first > copy->pages_left)
		return TOO_LARGE;
	copy->pages_left -= end - first;
	for (uint64_t page = first; page < end;)
		page += was_tried(copy, page) ? 1 : copy_pages(copy, page, end);
	for (uint64_t page = first; page < end; page++)
		is_whole &= !!g_hash_table_lookup(copy->pages, GSIZE_TO_POINTER(page));
	return is_whole ? WHOLE : WITH_GAPS;
}

static void copy_loaded(struct elf_copy *copy, uint64_t address, uint64_t size)
{
	GElf_Phdr segment;

	if (address && find_loaded_segment(copy->elf, address, &segment))
		copy_range(copy, segment.p_offset + (address - segment.p_vaddr),
			   MIN(size, segment.p_filesz - (address - segment.p_vaddr)));
}

static void copy_segments(struct elf_copy *copy, GElf_Word type, uint64_t limit)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(copy->elf, i, &segment); i++)
		if (segment.p_type == type)
			copy_loaded(copy, segment.p_vaddr, MIN(segment.p_filesz, limit));
}

/* libelf may cache what it has read, so the file is reopened after more pages are copied. */
static bool reopen(struct elf_copy *copy)
{
	elf_end(copy->elf);
	return (copy->elf = elf_memory((char *)copy->bytes, copy->size));
}

static bool is_wanted(const GElf_Shdr *header, const char *name)
{
	static const char *const names[] = { ".dynsym",	  ".dynstr",	    ".plt",	 ".plt.sec",
					     ".plt.got",  ".rela.plt",	    ".rela.dyn", ".rela",
					     ".eh_frame", ".gnu_debugdata", NULL };

	return header->sh_type != SHT_NOBITS && g_strv_contains(names, name);
}

static Elf64_Shdr *section_at(const struct elf_copy *copy, size_t index)
{
	const Elf64_Ehdr *header = (const void *)copy->bytes;

	return index < header->e_shnum ? (Elf64_Shdr *)(copy->bytes + header->e_shoff) + index :
					 NULL;
}

static enum presence copy_section(struct elf_copy *copy, const Elf64_Shdr *section)
{
	return section ? copy_range(copy, section->sh_offset, section->sh_size) : TOO_LARGE;
}

/* Sections that are not copied become SHT_NOBITS, so that no parser spends time on their zeros. */
static void copy_sections(struct elf_copy *copy)
{
	const Elf64_Ehdr *header = (const void *)copy->bytes;
	size_t go_table = elf_ndxscn(find_go_section(copy->elf, &(GElf_Shdr){}));
	bool is_kept[MAX_SECTIONS] = {};
	Elf64_Shdr *section;

	is_kept[header->e_shstrndx] = true;
	for (size_t i = 0; (section = section_at(copy, i)); i++) {
		/* A partial symbol table would be mistaken for a complete one. */
		if (section->sh_type == SHT_SYMTAB && copy_section(copy, section) == WHOLE &&
		    copy_section(copy, section_at(copy, section->sh_link)) == WHOLE)
			is_kept[i] = is_kept[section->sh_link] = true;
		else if (section->sh_type != SHT_SYMTAB &&
			 ((i && i == go_table) ||
			  is_wanted(section, section_name(copy->elf, section))))
			is_kept[i] = copy_section(copy, section) != TOO_LARGE;
	}
	for (size_t i = 0; (section = section_at(copy, i)); i++)
		if (is_kept[i])
			section->sh_flags &= ~SHF_COMPRESSED;
		else
			section->sh_type = SHT_NOBITS;
}

static void copy_tables(struct elf_copy *copy)
{
	struct dynamic_tables tables;

	copy_segments(copy, PT_DYNAMIC, MAX_SMALL_PART);
	copy_segments(copy, PT_GNU_EH_FRAME, MAX_EH_FRAME_BYTES);
	if (gelf_getclass(copy->elf) == ELFCLASS64 && section_at(copy, 0)) {
		copy_sections(copy);
		return;
	}

	/* The section table is at the end of the file, which the loader does not read. */
	tables = find_dynamic_tables(copy->elf);
	copy_loaded(copy, tables.gnu_hash ?: tables.hash, MAX_HASH_BYTES);
	copy_loaded(copy, tables.strings, tables.strings_size);
	if (reopen(copy))
		copy_loaded(copy, tables.symbols,
			    count_exported_symbols(copy->elf) * sizeof(Elf64_Sym));
	copy_loaded(copy, find_eh_frame(copy->elf), MAX_EH_FRAME_BYTES);
}

/* A section table is used only in a 64-bit file, and if all of it is there. */
static bool check_header(struct elf_copy *copy, bool wants_sections)
{
	Elf64_Ehdr *wide = (void *)copy->bytes;
	Elf32_Ehdr *narrow = (void *)copy->bytes;

	if (memcmp(copy->bytes, ELFMAG, SELFMAG) || wide->e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	if (wide->e_ident[EI_CLASS] != ELFCLASS64) {
		narrow->e_shoff = narrow->e_shnum = narrow->e_shstrndx = 0;
		return narrow->e_phnum <= MAX_SEGMENTS;
	}
	if (!wants_sections || !wide->e_shnum || wide->e_shnum > MAX_SECTIONS ||
	    wide->e_shoff < sizeof(*wide) || wide->e_shoff % 8 ||
	    copy_range(copy, wide->e_shoff, wide->e_shnum * sizeof(Elf64_Shdr)) != WHOLE ||
	    copy_section(copy, section_at(copy, wide->e_shstrndx)) != WHOLE)
		wide->e_shoff = wide->e_shnum = wide->e_shstrndx = 0;
	return wide->e_phnum <= MAX_SEGMENTS &&
	       copy_range(copy, wide->e_phoff, wide->e_phnum * sizeof(Elf64_Phdr)) == WHOLE;
}

void elf_copy_init(struct elf_copy *copy, struct linux_view *view, const struct cached_file *file,
		   enum elf_parts parts)
{
	/* Only the pages that are written take memory. */
	void *bytes = file->size > MAX_FILE_BYTES ?
			      MAP_FAILED :
			      mmap(NULL, file->size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	*copy = (struct elf_copy){ NULL,
				   view,
				   file,
				   bytes == MAP_FAILED ? NULL : bytes,
				   file->size,
				   MAX_COPIED_BYTES / GUEST_PAGE_SIZE,
				   g_hash_table_new(NULL, NULL) };
	if (!copy->bytes)
		return;
	madvise(copy->bytes, copy->size, MADV_NOHUGEPAGE);
	elf_version(EV_CURRENT);
	if (copy_range(copy, 0, sizeof(Elf64_Ehdr)) != WHOLE ||
	    !check_header(copy, parts == ELF_TABLES) || !reopen(copy))
		return;

	copy_segments(copy, PT_NOTE, MAX_SMALL_PART);
	if (parts == ELF_TABLES && file->bytes)
		copy_range(copy, 0, file->size);
	if (parts == ELF_TABLES)
		copy_tables(copy);
	if (!reopen(copy) || !is_file_unchanged(view, file))
		g_clear_pointer(&copy->elf, elf_end);
}

void elf_copy_clear(struct elf_copy *copy)
{
	elf_end(copy->elf);
	if (copy->bytes)
		munmap(copy->bytes, copy->size);
	g_clear_pointer(&copy->pages, g_hash_table_unref);
}
