// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/user_program.h"

#include "util/cursor.h"

#define KERNEL_PART_32 0xc0000000

/* The loader that FreeBSD's kernel claims to need. */
#define FREEBSD_LOADER "/red/herring"

static bool is_linked_dynamically(Elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(elf, SHT_DYNAMIC, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME)
			return true;
	return false;
}

/* These notes tell Xen how to start a kernel. */
static bool has_xen_note(Elf_Data *notes)
{
	size_t name_at, content_at;
	GElf_Nhdr note;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &content_at));)
		if (note.n_namesz == sizeof("Xen") &&
		    !memcmp((const char *)notes->d_buf + name_at, "Xen", sizeof("Xen")))
			return true;
	return false;
}

static bool is_sign_of_a_kernel(Elf *elf, Elf_Scn *section)
{
	uint64_t lowest = gelf_getclass(elf) == ELFCLASS32 ? KERNEL_PART_32 :
							     elf_architecture(elf)->kernel_half;
	GElf_Shdr header;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header))
		return false;
	if (header.sh_type == SHT_NOTE)
		return has_xen_note(elf_getdata(section, NULL));
	if (!strcmp(section_name(elf, &header), ".interp") && (data = elf_rawdata(section, NULL)))
		return cursor_starts_with(cursor_over(data->d_buf, data->d_size), FREEBSD_LOADER,
					  sizeof(FREEBSD_LOADER));
	return header.sh_flags & SHF_EXECINSTR && header.sh_addr >= lowest;
}

bool is_user_program(Elf *elf)
{
	if (!is_linked_dynamically(elf))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (is_sign_of_a_kernel(elf, section))
			return false;
	return true;
}
