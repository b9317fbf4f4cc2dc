// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/plt.h"

#include "symbols/segments.h"

#define MAX_STUBS 65536

struct stub {
	uint64_t address, size;
};

/* Adds the stubs to @stubs, keyed by the address of the GOT slot that each jumps through. */
static void find_stubs(GHashTable *stubs, Elf *elf, const char *name)
{
	const struct architecture *arch = elf_architecture(elf);
	Elf_Scn *section = find_named_section(elf, name);
	struct cursor all = section_bytes(section);
	GElf_Shdr header;
	struct plt_entry entry;

	if (!section || !gelf_getshdr(section, &header))
		return;
	for (size_t at = 0, count = 0; at < cursor_left(&all) && count < MAX_STUBS;
	     at += entry.size, count++) {
		entry = arch->read_plt_entry(cursor_at(all, at), header.sh_addr + at,
					     header.sh_entsize);
		if (entry.slot)
			g_hash_table_insert(
				stubs, GSIZE_TO_POINTER(entry.slot),
				g_memdup2(&(struct stub){ header.sh_addr + at, entry.size },
					  sizeof(struct stub)));
	}
}

/* The loader fills an IFUNC's slot by calling a resolver, which has the name of the function. */
static GHashTable *list_resolvers(const struct symbol_list *list)
{
	GHashTable *names = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < list->symbols->len; i++)
		if (symbol_list_at(list, i)->type == 'i')
			g_hash_table_insert(names,
					    GSIZE_TO_POINTER(symbol_list_at(list, i)->address),
					    (void *)symbol_list_at(list, i)->name);
	return names;
}

static void name_stubs(struct symbol_list *list, Elf *elf, const char *section, GHashTable *stubs)
{
	struct cursor relocations = section_bytes(find_named_section(elf, section));
	struct cursor symbols = section_bytes(find_named_section(elf, ".dynsym"));
	struct cursor strings = section_bytes(find_named_section(elf, ".dynstr"));
	g_autoptr(GHashTable) resolvers = list_resolvers(list);

	while (cursor_left(&relocations) && g_hash_table_size(stubs)) {
		void *slot = GSIZE_TO_POINTER(cursor_uint(&relocations, 8));
		uint64_t info = cursor_uint(&relocations, 8), addend = cursor_uint(&relocations, 8);
		g_autofree struct stub *stub = NULL;
		g_autofree char *name = NULL;
		const char *target;

		if (!g_hash_table_steal_extended(stubs, slot, NULL, (void **)&stub))
			continue;
		target = ELF64_R_TYPE(info) == elf_architecture(elf)->indirect_function ?
				 g_hash_table_lookup(resolvers, GSIZE_TO_POINTER(addend)) :
				 symbol_name_at(
					 strings,
					 cursor_uint_at(symbols,
							ELF64_R_SYM(info) * sizeof(Elf64_Sym), 4));
		if (!target)
			continue;
		name = g_strdup_printf("%.*s" PLT_SUFFIX, (int)strcspn(target, "@"), target);
		symbol_list_add(list,
				(struct listed_symbol){ stub->address, stub->size, .name = name,
							.type = 't', .is_code = true });
	}
}

void add_plt_stubs(struct symbol_list *list, Elf *elf)
{
	const struct architecture *arch = elf_architecture(elf);
	g_autoptr(GHashTable) stubs = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	if (gelf_getclass(elf) != ELFCLASS64 || !arch || !arch->read_plt_entry)
		return;
	find_stubs(stubs, elf, ".plt");
	find_stubs(stubs, elf, ".plt.sec");
	find_stubs(stubs, elf, ".plt.got");
	name_stubs(list, elf, ".rela.plt", stubs);
	name_stubs(list, elf, ".rela.dyn", stubs);
}
