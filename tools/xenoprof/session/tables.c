// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/tables.h"

#include "session/chunk.h"
#include "session/decode.h"
#include "util/encode.h"

GByteArray *encode_symbols(const struct symtab *table)
{
	GByteArray *out = g_byte_array_new();
	uint64_t end = 0;
	uint8_t *to;

	g_byte_array_set_size(out, (table->count * 2 + 1) * VARINT_MAX_BYTES + table->names->len);
	to = encode_varint(out->data, table->count);
	for (size_t i = 0; i < table->count; i++) {
		const struct symbol *symbol = symtab_at(table, i);

		to = encode_varint(encode_varint(to, symbol->offset - end), symbol->size);
		to = (uint8_t *)stpcpy((char *)to, symtab_name(table, symbol)) + 1;
		end = symbol->offset + symbol->size;
	}
	return g_byte_array_set_size(out, to - out->data);
}

const char *table_digest(struct symtab *table)
{
	if (g_once_init_enter(&table->digest)) {
		g_autoptr(GByteArray) symbols = encode_symbols(table);

		g_once_init_leave(&table->digest,
				  g_compute_checksum_for_data(G_CHECKSUM_SHA256, symbols->data,
							      symbols->len));
	}
	return table->digest;
}

void table_pack(struct symtab *table)
{
	g_autoptr(GByteArray) symbols = NULL;

	if (table->packed || !table->count)
		return;
	symbols = encode_symbols(table);
	table->packed = pack_records(symbols);
	table->unpacked_size = symbols->len;

	/* The packed form has a third as many bytes to hash. */
	if (g_once_init_enter(&table->digest))
		g_once_init_leave(&table->digest,
				  g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, table->packed));
}

struct symtab *table_from_packed(GBytes *packed, size_t unpacked_size, const char *digest)
{
	struct symtab *table = symtab_create();

	table->packed = packed;
	table->unpacked_size = unpacked_size;
	table->digest = g_strdup(digest);
	return table;
}

struct symtab *table_unpack(struct symtab *table)
{
	if (table->count || !table->packed)
		return table;
	if (g_once_init_enter(&table->unpacked)) {
		g_autoptr(GByteArray) symbols = g_byte_array_new();
		struct symtab *whole;
		struct cursor c;

		unpack_records(symbols, table->packed, table->unpacked_size);
		c = cursor_over(symbols->data, symbols->len);
		whole = decode_symbols(&c);
		if (whole->count) {
			whole->packed = g_bytes_ref(table->packed);
			whole->unpacked_size = table->unpacked_size;
			whole->digest = g_strdup(table->digest);
		}
		g_once_init_leave(&table->unpacked, whole);
	}
	return table->unpacked;
}
