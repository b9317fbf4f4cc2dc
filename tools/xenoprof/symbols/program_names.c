// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/program_names.h"

#include <inttypes.h>

#include "symbols/eh_frame.h"
#include "symbols/go_table.h"
#include "symbols/naming.h"
#include "symbols/plt.h"
#include "symbols/segments.h"
#include "symbols/unpack.h"

#define MAX_MINI_DEBUG_BYTES (32 << 20)
#define MAX_SECTIONS 4096

#define VDSO_NAME "linux-vdso.so.1"
#define MAX_JUMP_SIZE 8

/* A small debug file, packed with xz. */
static void read_mini_debug_info(struct symbol_list *list, Elf *elf)
{
	struct cursor packed = section_bytes(find_named_section(elf, ".gnu_debugdata"));
	g_autoptr(GBytes) bytes =
		cursor_left(&packed) ? decompress_up_to(packed, MAX_MINI_DEBUG_BYTES) : NULL;
	uint64_t sections =
		bytes ? cursor_uint_at(cursor_over_bytes(bytes), offsetof(Elf64_Ehdr, e_shnum), 2) :
			0;
	g_autoptr(Elf) inner = sections && sections <= MAX_SECTIONS ? open_elf(bytes, NULL) : NULL;

	if (inner)
		read_symbol_table(list, inner, NULL, NULL);
}

static void read_go_names(struct symbol_list *list, Elf *elf)
{
	const struct go_table table = open_go_table(elf);
	struct go_function function;

	for (uint64_t i = 0; i < table.nr_functions; i++)
		if (get_go_function(&table, i, &function) && function.name)
			symbol_list_add(list, (struct listed_symbol){
						      function.start, function.end - function.start,
						      .name = function.name, .type = 'T',
						      .is_code = true });
}

void read_surviving_symbols(struct symbol_list *list, Elf *elf)
{
	read_mini_debug_info(list, elf);
	read_go_names(list, elf);
}

/* Most of the vDSO's exports are only jumps to unnamed functions. */
static void add_jump_target(struct symbol_list *list, struct listed_symbol symbol, Elf *elf,
			    GArray *fdes)
{
	const struct architecture *arch = elf_architecture(elf);
	uint64_t address = arch && arch->follow_jump ?
				   arch->follow_jump(loaded_bytes(elf, symbol.address, symbol.size),
						     symbol.address) :
				   0;
	const struct fde *target = address ? find_fde(fdes, address) : NULL;

	if (!target)
		return;
	symbol.address = target->start;
	symbol.size = target->size;
	symbol_list_add(list, symbol);
}

static struct symtab *table_of_names(const struct symbol_list *symbols, Elf *elf, GArray *fdes,
				     uint64_t *base_ret)
{
	bool is_vdso = !g_strcmp0(library_name(elf), VDSO_NAME) && symbols->symbols->len < 256;
	bool is_whole = has_symbol_table(elf);
	g_autoptr(SymbolList) list = symbol_list_create();

	list->is_suspect = symbols->is_suspect;
	for (size_t i = 0; i < symbols->symbols->len; i++) {
		struct listed_symbol symbol = *symbol_list_at(symbols, i);
		const struct fde *fde = symbol.size ? NULL : find_fde(fdes, symbol.address);

		/*
		 * A symbol without a size must not extend over stripped functions up to the next
		 * name.
		 */
		if (!is_whole && fde)
			symbol.size = fde->size;
		if (is_whole || symbol.size)
			symbol_list_add(list, symbol);
		if (is_vdso && symbol.is_code && symbol.size && symbol.size <= MAX_JUMP_SIZE)
			add_jump_target(list, symbol, elf, fdes);
	}
	add_plt_stubs(list, elf);
	symbol_list_sort(list);
	return symtab_from_list(list, 0, list->symbols->len, NULL, base_ret);
}

static struct symtab *table_of_synthetic_names(const GArray *fdes, const char *file_name)
{
	g_autoptr(GString) name = g_string_new(NULL);
	struct symtab *table = symtab_create();

	for (size_t i = 0; i < fdes->len; i++) {
		g_string_printf(name, "%.64s+0x%" PRIx64, file_name, fde_at(fdes, i)->start);
		symtab_append(table, fde_at(fdes, i)->start, fde_at(fdes, i)->size, name->str);
	}
	return table;
}

struct symtab *program_table(const struct symbol_list *symbols, Elf *elf, const char *path,
			     uint64_t *base_ret)
{
	g_autofree char *file_name = g_path_get_basename(path);
	g_autoptr(GArray) fdes = list_fdes(elf);
	g_autoptr(Symtab) names = table_of_names(symbols, elf, fdes, base_ret);
	g_autoptr(Symtab) synthetic =
		table_of_synthetic_names(fdes, library_name(elf) ?: file_name);

	return symtab_overlay(names, *base_ret, synthetic, 0, base_ret);
}

struct symtab *read_program_table(Elf *elf, const char *path, uint64_t *base_ret)
{
	g_autoptr(SymbolList) list = symbol_list_create();

	list->is_suspect = true;
	if (!read_symbol_table(list, elf, NULL, NULL) && !list->symbols->len)
		read_exported_functions(list, elf);
	if (!has_symbol_table(elf))
		read_surviving_symbols(list, elf);
	return program_table(list, elf, path, base_ret);
}
