// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/plt.h"

#include "symbols/segments.h"

#define MAX_STUBS 65536

/* With Intel's CET, "endbr64" and the prefix "bnd" come before the jump. */
static const uint8_t jump_through_slot[] = { 0xff, 0x25 },
		     landing_pad[] = { 0xf3, 0x0f, 0x1e, 0xfa }, bound_prefix[] = { 0xf2 };

struct stub {
	uint64_t address, size;
};

static bool skip(struct cursor *c, const uint8_t *bytes, size_t size)
{
	return cursor_starts_with(*c, bytes, size) && cursor_bytes(c, size);
}

/* Adds the stubs to @stubs, keyed by the address of the GOT slot that each jumps through. */
static void find_stubs(GHashTable *stubs, Elf *elf, const char *name)
{
	Elf_Scn *section = find_named_section(elf, name);
	struct cursor all = section_bytes(section);
	GElf_Shdr header;
	size_t size;

	if (!section || !gelf_getshdr(section, &header))
		return;
	size = header.sh_entsize == 8 ? 8 : 16;
	for (size_t at = 0; at < MIN(cursor_left(&all), MAX_STUBS * size); at += size) {
		struct cursor code = cursor_at(all, at);
		uint64_t slot;

		skip(&code, landing_pad, sizeof(landing_pad));
		skip(&code, bound_prefix, sizeof(bound_prefix));
		if (!skip(&code, jump_through_slot, sizeof(jump_through_slot)))
			continue;
		slot = (int32_t)cursor_uint(&code, 4);
		g_hash_table_insert(
			stubs, GSIZE_TO_POINTER(header.sh_addr + (code.next - all.next) + slot),
			g_memdup2(&(struct stub){ header.sh_addr + at, size },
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
		target = ELF64_R_TYPE(info) == R_X86_64_IRELATIVE ?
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
	g_autoptr(GHashTable) stubs = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	if (gelf_getclass(elf) != ELFCLASS64)
		return;
	find_stubs(stubs, elf, ".plt");
	find_stubs(stubs, elf, ".plt.sec");
	find_stubs(stubs, elf, ".plt.got");
	name_stubs(list, elf, ".rela.plt", stubs);
	name_stubs(list, elf, ".rela.dyn", stubs);
}
