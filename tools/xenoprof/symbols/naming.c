// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/naming.h"

#include "arch/architecture.h"
#include "symbols/demangle.h"

#define PAGE_MASK 0xfffULL

/* A wider gap before the next symbol is a hole, not one function. */
#define MAX_UNSIZED (1 << 20)

/* Symbols that name no code: what follows them is padding, or something else. */
static bool marks_an_end(const struct listed_symbol *symbol)
{
	static const char *const ends[] = { "_etext",	  "_etextentry", "__etext",	 "etext",
					    "_einittext", "_end",	 "runtime.etext" };
	const char *name = symbol->name;

	if (name[0] != '_' && name[0] != 'e' && name[0] != 'r')
		return false;
	/* Linux's padding before each function, which has a size. */
	if (g_str_has_prefix(name, "__pfx_"))
		return true;
	if (symbol->size)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
		if (!g_ascii_strcasecmp(name, ends[i]))
			return true;
	return g_str_has_prefix(name, "__") &&
	       (g_str_has_suffix(name, "_text_end") || g_str_has_suffix(name, "_thunk_end"));
}

/* Symbols that neither name code nor end it. */
static bool is_ignored(const struct listed_symbol *symbol)
{
	const char *name = symbol->name;

	if (symbol->is_no_address)
		return !marks_an_end(symbol);

	/* Marks that tools leave for each other: the assembler's, annobin's, and Arm's "$x". */
	if (symbol->size)
		return false;
	if (name[0] == '.')
		return g_str_has_prefix(name, ".L") || g_str_has_prefix(name, ".annobin");
	return is_mapping_symbol(name);
}

/* A map does not tell labels from functions, so their names must. */
static bool is_named_like_a_label(const char *name)
{
	static const char *const labels[] = { "_text", "_sinittext",
					      "swapgs_restore_regs_and_return_to_usermode", NULL };

	return g_strv_contains(labels, name) || g_str_has_prefix(name, "_stext") ||
	       g_str_has_suffix(name, "_end") ||
	       (g_str_has_prefix(name, "__") &&
		(g_str_has_suffix(name, "_start") || g_str_has_suffix(name, "_begin")));
}

/* Lower is better.  An indirect function ranks low, as the code at its address is its resolver. */
static size_t alias_rank(const struct listed_symbol *symbol)
{
	const char *version = symbol_version(symbol->name);
	const bool penalties[] = {
		!symbol->size,
		symbol->is_label,
		!symbol->size && is_named_like_a_label(symbol->name),
		g_ascii_tolower(symbol->type) == 'w' || symbol->type == 'i',
		g_ascii_islower(symbol->type),
		version && version[1] != '@', /* Kept only for old programs. */
	};
	size_t rank = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(penalties); i++)
		rank = 2 * rank + penalties[i];
	return rank * (SYMBOL_NAME_MAX + 1) + strspn(symbol->name, "_");
}

struct aliases {
	const struct listed_symbol *best, *longest; /* NULL if none names code. */
	size_t next; /* The first symbol at a higher address. */
};

static struct aliases gather_aliases(const struct symbol_list *list, size_t first,
				     const char *module)
{
	uint64_t address = symbol_list_at(list, first)->address;
	struct aliases aliases = { .next = first };

	for (; aliases.next < list->symbols->len; aliases.next++) {
		const struct listed_symbol *symbol = symbol_list_at(list, aliases.next);

		if (symbol->address != address)
			break;
		if (!symbol->is_code || symbol->module != module || is_ignored(symbol) ||
		    marks_an_end(symbol))
			continue;
		if (!aliases.best || alias_rank(symbol) < alias_rank(aliases.best))
			aliases.best = symbol;
		if (!aliases.longest || symbol->size > aliases.longest->size)
			aliases.longest = symbol;
	}
	return aliases;
}

/* The first symbol from @i on that ends a name.  Before @function_end, only a function does. */
static size_t next_bound(const struct symbol_list *list, size_t i, uint64_t function_end)
{
	for (; i < list->symbols->len; i++) {
		const struct listed_symbol *symbol = symbol_list_at(list, i);

		if (!is_ignored(symbol) &&
		    (symbol->address >= function_end || list->has_own_table ||
		     (symbol->is_code && symbol->size)))
			break;
	}
	return i;
}

/* How far @symbol reaches, if the next name begins @distance bytes on. */
static uint64_t extent(const struct listed_symbol *symbol, const struct listed_symbol *next,
		       uint64_t distance, uint64_t function_end)
{
	if (symbol->size)
		return symbol->size;
	if (function_end > symbol->address)
		return function_end - symbol->address;
	if (symbol->limit)
		return symbol->limit > symbol->address ? symbol->limit - symbol->address : 0;
	if (next && next->module == symbol->module && distance <= MAX_UNSIZED)
		return distance;

	/* Images do not share pages, so the rest of the page is certain to be in the same image. */
	return PAGE_MASK + 1 - (symbol->address & PAGE_MASK);
}

/*
 * Appends the name in the form that all sources of symbols share: without the "file.c#" of Xen's
 * own table, and without the version, which .dynsym keeps apart.  A symbol that does not fit the
 * table is left out, and its code stays unresolved.
 */
static void append(struct symtab *table, uint64_t offset, uint64_t size, const char *name)
{
	const char *mark = strchr(name, '#'), *version = symbol_version(name);
	g_autofree char *unversioned = NULL;

	if (version)
		name = unversioned = g_strndup(name, version - name);
	else if (mark && mark - name > 2 && mark[-2] == '.' && mark[1])
		name = mark + 1;
	symtab_append(table, offset, size, name);
}

struct symtab *symtab_from_list(const struct symbol_list *list, size_t first, size_t end,
				const char *module, uint64_t *base_ret)
{
	struct symtab *table = symtab_create();
	const char *outer = NULL; /* The function that reaches furthest so far. */
	uint64_t outer_end = 0;

	*base_ret = 0;
	while (first < end) {
		struct aliases aliases = gather_aliases(list, first, module);
		const struct listed_symbol *next;
		uint64_t address, distance, size;

		first = aliases.next;
		if (!aliases.best)
			continue;

		address = aliases.best->address;
		if (aliases.longest->size && address + aliases.longest->size > outer_end) {
			outer = aliases.longest->name;
			outer_end = address + aliases.longest->size;
		}
		first = next_bound(list, first, outer_end);
		next = first < list->symbols->len ? symbol_list_at(list, first) : NULL;
		distance = (next ? next->address : UINT64_MAX) - address;
		size = MIN(distance, extent(aliases.best, next, distance, outer_end));

		if (!table->count)
			*base_ret = address;
		append(table, address - *base_ret, size, aliases.best->name);

		/*
		 * An outer function resumes after a nested one, but a kernel's own table cannot
		 * express that.
		 */
		if (!list->has_own_table && size < distance && outer_end > address + size)
			append(table, address + size - *base_ret,
			       MIN(distance, outer_end - address) - size, outer);
	}
	symtab_finish(table);
	return table;
}
