// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/sparse.h"

#include "util/compare.h"

/* What a table costs before it has a symbol. */
#define TABLE_BYTES 512

struct addition {
	uint64_t offset, size;
	const char *name;
};

struct sparse_tables {
	GHashTable *by_digest; /* Of struct symtab. */
	GHashTable *additions; /* By table: an array, or NULL while there are none. */
	GStringChunk *names;
};

static void free_additions(void *additions)
{
	if (additions)
		g_array_unref(additions);
}

struct sparse_tables *sparse_tables_create(void)
{
	struct sparse_tables *tables = g_new(struct sparse_tables, 1);

	tables->by_digest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)symtab_unref);
	tables->additions = g_hash_table_new_full(NULL, NULL, NULL, free_additions);
	tables->names = g_string_chunk_new(1 << 16);
	return tables;
}

void sparse_tables_destroy(struct sparse_tables *tables)
{
	g_string_chunk_free(tables->names);
	g_hash_table_unref(tables->additions);
	g_hash_table_unref(tables->by_digest);
	g_free(tables);
}

static bool decode_addition(struct cursor *c, struct addition *symbol)
{
	symbol->offset = cursor_varint(c);
	symbol->size = cursor_bounded(c, UINT32_MAX);
	symbol->name = cursor_string(c);
	return !c->failed;
}

size_t read_sparse_table(struct sparse_tables *tables, struct cursor *c, struct definitions *known)
{
	uint32_t id = cursor_bounded(c, UINT32_MAX);
	g_autofree char *digest = NULL;
	struct addition last;
	struct symtab *table;
	size_t bytes = 0;

	decode_string(c, &digest);
	if (!decode_addition(c, &last) || !digest)
		return 0;
	table = g_hash_table_lookup(tables->by_digest, digest);
	if (!table) {
		table = symtab_create();
		symtab_append(table, last.offset, last.size, last.name);
		bytes = TABLE_BYTES + strlen(digest) + symtab_bytes(table);
		g_hash_table_insert(tables->by_digest, g_steal_pointer(&digest), table);
	}
	if (!g_hash_table_contains(tables->additions, table))
		g_hash_table_insert(tables->additions, table, NULL);
	define_table(known, id, table);
	return bytes;
}

size_t read_symbol(struct sparse_tables *tables, struct cursor *c, const struct definitions *known)
{
	struct symtab *table =
		g_hash_table_lookup(known->tables, GUINT_TO_POINTER(cursor_bounded(c, UINT32_MAX)));
	struct addition symbol;
	GArray *additions;
	size_t length;

	if (!decode_addition(c, &symbol) ||
	    !g_hash_table_lookup_extended(tables->additions, table, NULL, (void **)&additions) ||
	    symtab_find(table, symbol.offset))
		return 0;
	if (!additions) {
		additions = g_array_new(false, false, sizeof(symbol));
		g_hash_table_insert(tables->additions, table, additions);
	}
	length = strnlen(symbol.name, SYMBOL_NAME_MAX);
	symbol.name = g_string_chunk_insert_len(tables->names, symbol.name, length);
	g_array_append_val(additions, symbol);
	return sizeof(symbol) + length;
}

static int compare_offsets(const void *left, const void *right)
{
	return compare_numbers(((const struct addition *)left)->offset,
			       ((const struct addition *)right)->offset);
}

/* Images point to the table, so it is rebuilt at the same address. */
static void merge_additions(void *key, void *value, G_GNUC_UNUSED void *context)
{
	g_autoptr(Symtab) merged = NULL;
	struct symtab *table = key, old;
	GArray *all = value;

	if (!all)
		return;
	for (size_t i = 0; i < table->count; i++) {
		const struct symbol *symbol = symtab_at(table, i);

		g_array_append_vals(all,
				    &(struct addition){ symbol->offset, symbol->size,
							symtab_name(table, symbol) },
				    1);
	}
	g_array_sort(all, compare_offsets);

	merged = symtab_create();
	for (size_t i = 0; i < all->len; i++) {
		const struct addition *symbol = &g_array_index(all, struct addition, i);

		symtab_append(merged, symbol->offset, symbol->size, symbol->name);
	}
	symtab_finish(merged);
	old = *table;
	*table = *merged;
	*merged = old;
}

void sparse_tables_merge(struct sparse_tables *tables)
{
	g_hash_table_foreach(tables->additions, merge_additions, NULL);
	g_hash_table_remove_all(tables->additions);
	g_string_chunk_clear(tables->names);
}
