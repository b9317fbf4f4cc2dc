// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symtab.h"

#define PAGE_MASK 0xfffULL

/* A wider gap before the next symbol is a hole, not one function. */
#define MAX_UNSIZED (1 << 20)

struct symtab *symtab_create(void)
{
	struct symtab *table = g_atomic_rc_box_new0(struct symtab);

	table->names = g_string_new(NULL);
	return table;
}

struct symtab *symtab_ref(struct symtab *table)
{
	return g_atomic_rc_box_acquire(table);
}

static void symtab_clear(void *data)
{
	struct symtab *table = data;

	g_free(table->symbols);
	g_string_free(table->names, true);
	g_free(table->digest);
}

void symtab_unref(struct symtab *table)
{
	if (table)
		g_atomic_rc_box_release_full(table, symtab_clear);
}

static void set_capacity(struct symtab *table, size_t capacity)
{
	table->symbols = g_renew(struct symbol, table->symbols, capacity);
	table->capacity = capacity;
}

void symtab_trim(struct symtab *table)
{
	set_capacity(table, table->count);
	table->names->allocated_len = table->names->len + 1;
	table->names->str = g_realloc(table->names->str, table->names->allocated_len);
}

/* GLib's own appending takes a third of the time that reading a table does. */
static void append_name(GString *names, const char *name)
{
	size_t start = names->len, length = strnlen(name, SYMBOL_NAME_MAX);

	if (start + length + 1 < names->allocated_len)
		names->len += length + 1;
	else
		g_string_set_size(names, start + length + 1);
	memset(mempcpy(names->str + start, name, length), 0, 2);
}

bool symtab_append(struct symtab *table, uint64_t offset, uint64_t size, const char *name)
{
	struct symbol symbol = { .offset = offset, .size = size, .name = table->names->len };

	if (offset < symtab_span(table) || !size || size > UINT32_MAX || offset + size < offset ||
	    table->count >= MAX_FUNCTIONS || table->names->len > MAX_NAME_BYTES)
		return false;
	append_name(table->names, name);
	if (table->count == table->capacity)
		set_capacity(table, 2 * table->count + 1);
	table->symbols[table->count++] = symbol;
	g_clear_pointer(&table->digest, g_free);
	return true;
}

/* These name no code: what follows them is padding, or something else. */
static bool marks_an_end(const char *name)
{
	static const char *const ends[] = { "_etext", "_etextentry", "__etext",
					    "etext",  "_einittext",  "_end" };

	if (name[0] != '_' && name[0] != 'e')
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
		if (!g_ascii_strcasecmp(name, ends[i]))
			return true;
	return g_str_has_prefix(name, "__pfx_") ||
	       (g_str_has_prefix(name, "__") &&
		(g_str_has_suffix(name, "_text_end") || g_str_has_suffix(name, "_thunk_end")));
}

static bool marks_a_start(const char *name)
{
	return !strcmp(name, "_text") || g_str_has_prefix(name, "_stext") ||
	       !strcmp(name, "_sinittext") ||
	       (g_str_has_prefix(name, "__") && g_str_has_suffix(name, "_start"));
}

/*
 * Lower is better.  Only the name and the type count, since they are all that a
 * map file has, and every form of a kernel's symbols should give the same name.
 */
static size_t alias_rank(const struct listed_symbol *symbol)
{
	bool weak = g_ascii_tolower(symbol->type) == 'w';

	return marks_a_start(symbol->name) << 16 | weak << 15 |
	       g_ascii_islower(symbol->type) << 14 | strspn(symbol->name, "_");
}

/* Xen's own table puts "file.c#" before a static symbol, and its ELF file does not. */
static const char *plain_name(const char *name)
{
	const char *mark = strchr(name, '#');

	return mark && mark - name > 2 && mark[-2] == '.' && mark[1] ? mark + 1 : name;
}

struct aliases {
	const struct listed_symbol *best;
	uint64_t size;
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
		if (!symbol->is_code || symbol->module != module || marks_an_end(symbol->name))
			continue;
		aliases.size = MAX(aliases.size, symbol->size);
		if (!aliases.best || alias_rank(symbol) < alias_rank(aliases.best))
			aliases.best = symbol;
	}
	return aliases;
}

/* @enclosing_end is the end of the last symbol that had a size. */
static uint64_t extent(const struct aliases *aliases, const struct listed_symbol *next,
		       uint64_t enclosing_end)
{
	const struct listed_symbol *symbol = aliases->best;
	uint64_t room = next ? next->address - symbol->address : UINT64_MAX;

	if (aliases->size)
		return MIN(room, aliases->size);
	if (enclosing_end > symbol->address) /* A label inside a function. */
		return MIN(room, enclosing_end - symbol->address);
	if (symbol->limit)
		return symbol->limit > symbol->address ?
			       MIN(room, symbol->limit - symbol->address) :
			       0;
	if (next && next->module == symbol->module && room <= MAX_UNSIZED)
		return room;

	/* Images do not share pages, so this much is certain to be in the same one. */
	return MIN(room, PAGE_MASK + 1 - (symbol->address & PAGE_MASK));
}

struct symtab *symtab_from_list(const struct symbol_list *list, size_t first, size_t end,
				const char *module, uint64_t *base_ret)
{
	struct symtab *table = symtab_create();
	uint64_t enclosing_end = 0;

	*base_ret = 0;
	while (first < end) {
		struct aliases aliases = gather_aliases(list, first, module);
		uint64_t address, size;

		first = aliases.next;
		if (!aliases.best)
			continue;

		address = aliases.best->address;
		size = extent(&aliases,
			      first < list->symbols->len ? symbol_list_at(list, first) : NULL,
			      enclosing_end);
		if (aliases.size)
			enclosing_end = MAX(enclosing_end, address + aliases.size);
		if (!table->count)
			*base_ret = address;

		/* A symbol that does not fit is left out, and its code stays unresolved. */
		symtab_append(table, address - *base_ret, size, plain_name(aliases.best->name));
	}
	symtab_trim(table);
	return table;
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t offset)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct symbol *symbol = symtab_at(table, middle);

		if (offset < symbol->offset)
			high = middle;
		else if (offset - symbol->offset >= symbol->size)
			low = middle + 1;
		else
			return symbol;
	}
	return NULL;
}
