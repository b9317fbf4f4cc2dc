// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symtab.h"

#define MIN_SYMBOLS_FOR_ZONES 64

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

	g_free(table->zones);
	g_free(table->symbols);
	g_string_free(table->names, true);
	g_free(table->digest);
	g_bytes_unref(table->packed);
	symtab_unref(table->unpacked);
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

/* About one zone for every two symbols, so a search has few to try. */
static void list_zones(struct symtab *table)
{
	size_t count, passed = 0;

	table->zone_bits = g_bit_storage(symtab_span(table) / table->count) + 1;
	count = (symtab_span(table) >> table->zone_bits) + 1;
	table->zones = g_renew(uint32_t, table->zones, count + 1);
	for (uint64_t zone = 0; zone < count; zone++) {
		while (passed < table->count &&
		       table->symbols[passed].offset + table->symbols[passed].size <=
			       zone << table->zone_bits)
			passed++;
		table->zones[zone] = passed;
	}
	table->zones[count] = table->count;
}

void symtab_finish(struct symtab *table)
{
	if (table->count >= MIN_SYMBOLS_FOR_ZONES)
		list_zones(table);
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
	g_clear_pointer(&table->zones, g_free);
	return true;
}

static void append_at(struct symtab *table, uint64_t *base, uint64_t start, uint64_t end,
		      const char *name)
{
	if (start >= end)
		return;
	if (!table->count)
		*base = start;
	symtab_append(table, start - *base, end - start, name);
}

struct symtab *symtab_overlay(const struct symtab *top, uint64_t top_base,
			      const struct symtab *bottom, uint64_t bottom_base, uint64_t *base_ret)
{
	struct symtab *table = symtab_create();
	uint64_t gap_start = 0;

	*base_ret = 0;
	for (size_t i = 0, j = 0; i <= top->count; i++) {
		const struct symbol *upper = i < top->count ? symtab_at(top, i) : NULL;
		uint64_t gap_end = upper ? top_base + upper->offset : UINT64_MAX;

		for (; j < bottom->count; j++) {
			const struct symbol *lower = symtab_at(bottom, j);
			uint64_t start = bottom_base + lower->offset, end = start + lower->size;

			append_at(table, base_ret, MAX(start, gap_start), MIN(end, gap_end),
				  symtab_name(bottom, lower));
			if (end > gap_end)
				break;
		}
		if (upper)
			append_at(table, base_ret, gap_end, gap_start = gap_end + upper->size,
				  symtab_name(top, upper));
	}
	symtab_finish(table);
	return table;
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t offset)
{
	size_t low = 0, high = table->count;

	if (table->zones && offset < symtab_span(table)) {
		low = table->zones[offset >> table->zone_bits];
		high = MIN(table->zones[(offset >> table->zone_bits) + 1] + 1, high);
	}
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
