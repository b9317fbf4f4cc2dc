// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/dwarf_view.h"

#include <sys/mman.h>

#include "util/cursor.h"
#include "util/file.h"

static Elf_Scn *add_section(Elf *elf, GElf_Word type, size_t name, struct cursor bytes)
{
	GElf_Shdr header = { .sh_name = name, .sh_type = type, .sh_size = cursor_left(&bytes) };
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = section ? elf_newdata(section) : NULL;

	if (!data || !gelf_update_shdr(section, &header))
		return NULL;
	data->d_buf = (void *)bytes.next;
	data->d_size = header.sh_size;
	data->d_align = 1;
	return section;
}

static bool add_debug_section(Elf *elf, GString *names, const char *name, struct cursor bytes)
{
	size_t at = names->len;

	g_string_append_len(names, name, strlen(name) + 1);
	return add_section(elf, SHT_PROGBITS, at, bytes);
}

static bool write_elf(int fd, const struct debug_sections *sections)
{
	static const uint32_t no_frames;
	g_autoptr(Elf) elf = elf_begin(fd, ELF_C_WRITE, NULL);
	g_autoptr(GString) names = g_string_new_len("", 1);
	Elf_Scn *table;
	GElf_Ehdr header;

	/* libdw refuses a file with nothing but strings, which dwz can write, so add a dummy
	 * section. */
	bool is_whole = elf && gelf_newehdr(elf, sections->is_32bit ? ELFCLASS32 : ELFCLASS64) &&
			add_debug_section(elf, names, ".debug_frame",
					  cursor_over(&no_frames, sizeof(no_frames)));

	for (int i = 0; is_whole && i < NR_DEBUG_SECTIONS; i++)
		if (sections->at[i])
			is_whole = add_debug_section(elf, names, debug_section_names[i],
						     cursor_over_bytes(sections->at[i]));
	table = is_whole ? add_section(elf, SHT_STRTAB, 0, cursor_over(names->str, names->len)) :
			   NULL;
	if (!table || !gelf_getehdr(elf, &header))
		return false;
	header.e_ident[EI_DATA] = ELFDATA2LSB;
	header.e_shstrndx = elf_ndxscn(table);
	return gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) >= 0;
}

/* Newer versions of libdw take only sections that libelf has read from a file. */
struct dwarf_view *dwarf_view_create(const struct debug_sections *sections, GError **error)
{
	g_autoptr(DwarfView) view = g_new0(struct dwarf_view, 1);
	auto_fd int fd = memfd_create("dwarf", MFD_CLOEXEC);

	view->sections = *sections;
	for (int i = 0; i < NR_DEBUG_SECTIONS; i++)
		if (sections->at[i])
			g_bytes_ref(sections->at[i]);
	if (!write_elf(fd, sections) || !(view->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL)) ||
	    elf_cntl(view->elf, ELF_C_FDDONE) ||
	    !(view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL)))
		return fail_null(error, DWARF_DAMAGED);
	return g_steal_pointer(&view);
}

void dwarf_view_destroy(struct dwarf_view *view)
{
	if (!view)
		return;
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	debug_sections_clear(&view->sections);
	g_free(view);
}
