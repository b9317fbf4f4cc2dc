// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symbol_list.h"

struct symbol_list *symbol_list_create(void)
{
	struct symbol_list *list = g_new0(struct symbol_list, 1);

	list->symbols = g_array_new(false, false, sizeof(struct listed_symbol));
	list->strings = g_string_chunk_new(1 << 16);
	list->addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return list;
}

void symbol_list_destroy(struct symbol_list *list)
{
	if (!list)
		return;
	g_hash_table_unref(list->addresses);
	g_array_unref(list->symbols);
	g_string_chunk_free(list->strings);
	g_free(list);
}

const char *symbol_name_at(struct cursor strings, uint64_t offset)
{
	const char *name;

	strings = cursor_at(strings, offset);
	strings = cursor_take(&strings, MIN(cursor_left(&strings), SYMBOL_NAME_MAX));
	name = cursor_string(&strings);
	return name && *name && g_utf8_validate(name, -1, NULL) ? name : NULL;
}

bool symbol_list_add(struct symbol_list *list, struct listed_symbol symbol)
{
	size_t length = strnlen(symbol.name, SYMBOL_NAME_MAX);

	if (list->symbols->len >= (list->is_suspect ? MAX_FUNCTIONS : SYMBOL_LIST_MAX) ||
	    (list->is_suspect && (list->name_bytes += length) > MAX_NAME_BYTES))
		return false;
	if (list->is_suspect && symbol.size > UINT32_MAX)
		return true;
	symbol.name = g_string_chunk_insert_len(list->strings, symbol.name, length);
	if (symbol.module)
		symbol.module = g_string_chunk_insert_const(list->strings, symbol.module);
	g_array_append_val(list->symbols, symbol);
	list->has_modules |= !!symbol.module;
	return true;
}

static int compare(const void *left, const void *right)
{
	const struct listed_symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return strcmp(a->name, b->name);
}

static bool addresses_rise(const struct symbol_list *list)
{
	for (size_t i = 1; i < list->symbols->len; i++)
		if (symbol_list_at(list, i)->address < symbol_list_at(list, i - 1)->address)
			return false;
	return true;
}

void symbol_list_sort(struct symbol_list *list)
{
	struct listed_symbol *symbols = (struct listed_symbol *)list->symbols->data;
	bool only_aliases = addresses_rise(list); /* As in a kernel's own tables. */

	for (size_t first = 0, end; first < list->symbols->len; first = end) {
		end = only_aliases ? first + 1 : list->symbols->len;
		while (end < list->symbols->len && symbols[end].address == symbols[first].address)
			end++;
		if (end - first > 1)
			qsort(symbols + first, end - first, sizeof(*symbols), compare);
	}
}

static uint64_t search(const struct symbol_list *list, const char *name)
{
	for (size_t i = 0; i < list->symbols->len; i++) {
		const struct listed_symbol *symbol = symbol_list_at(list, i);

		if (!symbol->module && !strcmp(symbol->name, name))
			return symbol->address;
	}
	return 0;
}

uint64_t symbol_list_address(const struct symbol_list *list, const char *name)
{
	uint64_t *address = g_hash_table_lookup(list->addresses, name);

	if (!address) {
		address = g_new(uint64_t, 1);
		*address = search(list, name);
		g_hash_table_insert(list->addresses, g_strdup(name), address);
	}
	return *address;
}

uint64_t symbol_list_first_code(const struct symbol_list *list)
{
	for (size_t i = 0; i < list->symbols->len; i++) {
		const struct listed_symbol *symbol = symbol_list_at(list, i);

		if (symbol->is_code && !symbol->module && symbol->address)
			return symbol->address;
	}
	return 0;
}

bool symbol_list_has_code(const struct symbol_list *list)
{
	for (size_t i = 0; i < list->symbols->len; i++)
		if (symbol_list_at(list, i)->is_code && !symbol_list_at(list, i)->module)
			return true;
	return false;
}
