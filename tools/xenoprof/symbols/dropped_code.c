// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/dropped_code.h"

#include "symbols/module_file.h"
#include "util/cursor.h"

/* No function is this long, so no dropped function overlaps code that begins at this address. */
#define OUT_OF_REACH (64 << 20)

struct code_bounds find_code_bounds(const struct symbol_file *file)
{
	g_autoptr(Elf) elf = open_elf(file->elf, NULL);
	struct code_bounds code = { UINT64_MAX, 0 };
	GElf_Shdr header;

	if (file->kind == FILE_MODULE)
		return (struct code_bounds){ 0, ELSEWHERE };
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
		    !header.sh_size)
			continue;
		code.start = MIN(code.start, header.sh_addr);
		code.end = MAX(code.end, header.sh_addr + header.sh_size);
	}
	return code;
}

void move_dropped_lines(struct debug_sections *sections, struct code_bounds code)
{
	size_t word = sections->is_32bit ? 4 : 8, size;

	/* The instruction that begins each such function: an escape, a length, and the address 0.
	 */
	const uint8_t set_zero[3 + 8] = { 0, 1 + word, DW_LNE_set_address };
	uint64_t away = GUINT64_TO_LE(code.end);
	GBytes **lines = &sections->at[DEBUG_LINE];
	struct cursor c = *lines ? cursor_over_bytes(*lines) : cursor_over(NULL, 0);
	uint8_t *copy;

	size = cursor_left(&c);
	if (!code.start || code.start >= OUT_OF_REACH || !memmem(c.next, size, set_zero, 3 + word))
		return;
	copy = g_memdup2(c.next, size);
	for (c = cursor_over(copy, size); cursor_seek(&c, set_zero, 3 + word);
	     cursor_bytes(&c, 3 + word))
		memcpy((uint8_t *)c.next + 3, &away, word);
	g_bytes_unref(*lines);
	*lines = g_bytes_new_take(copy, size);
}
