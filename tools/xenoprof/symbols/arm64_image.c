// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/arm64_image.h"

#include <elf.h>

#include "symbols/kallsyms.h"
#include "symbols/unpack.h"

#define FLAGS_AT 0x18
#define MAGIC_AT 0x38
#define FLAG_BIG_ENDIAN 1

/* Xen 4.17 is linked here, and everything else higher. */
#define LOWEST_ADDRESS 0x200000

/*
 * From Linux 7.0 the tables hold only distances, so take the address of a kernel with 48-bit
 * addresses.  The slide makes up for any other.
 */
#define USUAL_ADDRESS 0xffff800080000000

#define NOTE_HEADER_SIZE 16

enum { TEXT = 1, NOTE, NAMES, NR_SECTIONS };

#define SECTION_NAMES "\0.text\0.notes\0.shstrtab"

struct wrapper {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[NR_SECTIONS];
	char names[sizeof(SECTION_NAMES)];
};

bool is_arm64_image(GBytes *bytes)
{
	return cursor_starts_with(cursor_at(cursor_over_bytes(bytes), MAGIC_AT), "ARM\x64", 4);
}

/* Xen has its header inside its code.  Linux has it before, and does not always list _text. */
static uint64_t first_address(const struct symbol_list *list)
{
	const struct linux_layout *layout = &arm64_architecture.linux_image;
	uint64_t code = symbol_list_address(list, "_stext");

	if (is_in_window(layout->window, code))
		return symbol_list_address(list, "_text") ?: (code - 1) & -layout->alignment;
	return code & -layout->alignment;
}

/* The vDSO has a build-id too, but lies before the tables.  The image's own follows them. */
static struct cursor find_build_id_note(struct cursor rest)
{
	static const char type_and_name[] = "\3\0\0\0GNU";
	struct cursor type = cursor_at(rest, 8);

	for (; cursor_seek(&type, type_and_name, sizeof(type_and_name)); cursor_bytes(&type, 1)) {
		struct cursor note = cursor_at(rest, type.next - rest.next - 8);

		if (cursor_uint_at(note, 0, 4) == sizeof("GNU"))
			return cursor_take(&note, NOTE_HEADER_SIZE + cursor_uint_at(note, 4, 4));
	}
	return cursor_over(NULL, 0);
}

static GBytes *wrap(struct cursor image, uint64_t address, struct cursor note)
{
	const size_t at = sizeof(struct wrapper), size = cursor_left(&image);
	const struct wrapper wrapper = {
		.header = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				     EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = EM_AARCH64,
			.e_version = EV_CURRENT,
			.e_phoff = offsetof(struct wrapper, segment),
			.e_shoff = offsetof(struct wrapper, sections),
			.e_ehsize = sizeof(Elf64_Ehdr),
			.e_phentsize = sizeof(Elf64_Phdr),
			.e_phnum = 1,
			.e_shentsize = sizeof(Elf64_Shdr),
			.e_shnum = NR_SECTIONS,
			.e_shstrndx = NAMES,
		},
		.segment = { .p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_offset = at,
			     .p_vaddr = address, .p_filesz = size, .p_memsz = size },
		.sections = {
			[TEXT] = { .sh_name = 1, .sh_type = SHT_PROGBITS,
				   .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = address,
				   .sh_offset = at, .sh_size = size },
			[NOTE] = { .sh_name = sizeof("\0.text"), .sh_type = SHT_NOTE,
				   .sh_offset = cursor_left(&note) ? at + (note.next - image.next) : 0,
				   .sh_size = cursor_left(&note) },
			[NAMES] = { .sh_name = sizeof("\0.text\0.notes"), .sh_type = SHT_STRTAB,
				    .sh_offset = offsetof(struct wrapper, names),
				    .sh_size = sizeof(SECTION_NAMES) },
		},
		.names = SECTION_NAMES,
	};
	uint8_t *file = g_malloc(at + size);

	G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);
	memcpy(file, &wrapper, at);
	memcpy(file + at, image.next, size);
	return g_bytes_new_take(file, at + size);
}

GBytes *elf_of_arm64_image(GBytes *bytes, GError **error)
{
	const struct cursor image = cursor_over_bytes(bytes);
	const struct kernel_bytes kernel = {
		.bytes = image,
		.address = USUAL_ADDRESS,
		.pointer_size = 8,
		.text_low = LOWEST_ADDRESS,
		.text_high = UINT64_MAX,
		.unrelocated = { &arm64_architecture, image, .is_address_unknown = true },
	};
	g_autoptr(SymbolList) list = NULL;
	struct kallsyms_place place;

	if (cursor_left(&image) > MAX_UNPACKED)
		return fail_null(error,
				 "at over %d MiB it is too large for a kernel; name another file",
				 MAX_UNPACKED >> 20);
	if (cursor_uint_at(image, FLAGS_AT, 8) & FLAG_BIG_ENDIAN)
		return fail_null(error, BIG_ENDIAN_KERNEL);

	switch (decode_kallsyms(&kernel, &list, &place)) {
	case KALLSYMS_ABSENT:
		return fail_null(
			error,
			"the kernel image has no kallsyms, or is cut short; name its vmlinux or System.map");
	case KALLSYMS_UNKNOWN_LAYOUT:
		return fail_null(
			error,
			"the kernel image is cut short, or its kallsyms tables have a layout that is unknown here; name its vmlinux or System.map");
	case KALLSYMS_FOUND:
		break;
	}
	return wrap(image, first_address(list), find_build_id_note(cursor_at(image, place.end)));
}
