// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/stripped.h"

#include "symbols/kallsyms.h"

static struct cursor segment_bytes(const struct symbol_file *file, const GElf_Phdr *segment)
{
	struct cursor rest = cursor_at(cursor_over_bytes(file->elf), segment->p_offset);

	return cursor_take(&rest, segment->p_filesz);
}

static bool take_list(struct symbol_file *file, struct symbol_list *list, enum file_kind kind)
{
	symbol_list_destroy(file->list);
	file->list = list;
	file->kind = kind;
	return true;
}

bool read_embedded_symbols(struct symbol_file *file, Elf *elf, GError **error)
{
	struct kernel_bytes kernel = { .pointer_size = file->is_32bit ? 4 : 8,
				       .unrelocated = { file->arch,
							cursor_over_bytes(file->elf) } };
	enum kallsyms_result result = KALLSYMS_ABSENT;
	struct symbol_list *list;
	GElf_Phdr segment;

	/* A separate debug file may keep the segments' headers without their bytes. */
	bool has_bytes = file->has_code || !file->has_dwarf;

	if (file->is_big_endian)
		return fail(error, BIG_ENDIAN_KERNEL);

	/* The tables are read-only data, in the segment of the code or the one after it. */
	for (int i = 0, tried = 0; has_bytes && tried < 2 && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !segment.p_filesz ||
		    (!tried && !(segment.p_flags & PF_X)))
			continue;
		if (!tried++) {
			kernel.text_low = segment.p_vaddr;
			kernel.text_high = segment.p_vaddr + MIN(segment.p_memsz, 1 << 20);
		}
		kernel.address = segment.p_vaddr;
		kernel.bytes = segment_bytes(file, &segment);
		if (kernel.bytes.failed)
			return fail(error, ELF_DAMAGED);

		/* xen.gz is 64-bit code in a 32-bit wrapper, for the sake of boot loaders. */
		if (file->is_32bit && (list = decode_xen_symbols(kernel.bytes))) {
			file->is_32bit = false;
			return take_list(file, list, FILE_XEN);
		}

		switch (decode_kallsyms(&kernel, &list, NULL)) {
		case KALLSYMS_FOUND:
			return take_list(file, list, FILE_LINUX);
		case KALLSYMS_UNKNOWN_LAYOUT:
			result = KALLSYMS_UNKNOWN_LAYOUT;
			break;
		case KALLSYMS_ABSENT:
			break;
		}
	}

	if (result == KALLSYMS_UNKNOWN_LAYOUT)
		return fail(
			error,
			"its kallsyms tables have a layout that is unknown here; name its vmlinux or System.map");
	return fail(
		error,
		"it is stripped and has no kallsyms; name the file with symbols, or its System.map");
}
