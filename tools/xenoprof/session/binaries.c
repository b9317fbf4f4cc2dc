// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/binaries.h"

#define PART_SIZE (8 << 20)

void put_binary(struct builder *builder, uint64_t id, const struct symbol_file *file)
{
	struct cursor rest = cursor_over_bytes(file->elf);
	const struct binary binary = {
		id, cursor_left(&rest), file->path, file->build_id, file->has_code, file->has_dwarf
	};

	put_binary_entry(builder->stream, &binary);
	for (uint64_t offset = 0; cursor_left(&rest);) {
		size_t size = MIN(cursor_left(&rest), PART_SIZE);
		g_autoptr(GByteArray) fields = g_byte_array_new();
		GByteArray *records = g_byte_array_new();

		put_varint(fields, id);
		put_varint(fields, offset);
		put_varint(records, RECORD_BINARY_PART);
		put_varint(records, fields->len + size);
		g_byte_array_append(records, fields->data, fields->len);
		g_byte_array_append(records, cursor_bytes(&rest, size), size);
		writer_submit(builder->writer, CHUNK_BINARIES, records);
		offset += size;
	}
}

/*
 * NULL if a part is missing.  A program's first hit calls this while samples are being read, so it
 * uses a separate chunk reader.
 */
static GBytes *read_binary(const struct session *session, const struct binary *binary)
{
	g_autofree uint8_t *data = g_try_malloc(binary->size);
	struct chunk_reader chunks;
	struct cursor chunk, part;
	uint64_t have = 0, type;

	chunk_reader_init_beside(&chunks, &session_part(session, 0)->chunks);
	while (data && have < binary->size && chunk_reader_next(&chunks, CHUNK_BINARIES, &chunk)) {
		if (!next_record(&chunk, &type, &part) || type != RECORD_BINARY_PART ||
		    cursor_varint(&part) != binary->id || cursor_varint(&part) != have ||
		    cursor_left(&part) > binary->size - have)
			continue;
		memcpy(data + have, part.next, cursor_left(&part));
		have += cursor_left(&part);
	}
	chunk_reader_deinit(&chunks);
	return data && have == binary->size ? g_bytes_new_take(g_steal_pointer(&data), have) : NULL;
}

struct symbol_file *supply_binary(void *context, const struct wanted_file *wanted)
{
	struct session *session = context;

	for (size_t i = 0; i < session->binaries->len; i++) {
		const struct binary *binary = &g_array_index(session->binaries, struct binary, i);
		g_autoptr(GBytes) bytes = NULL;

		if ((wanted->build_id ? g_strcmp0(binary->build_id, wanted->build_id) :
					g_strcmp0(binary->path, wanted->last_seen_at)) ||
		    !binary->path || (wanted->need == NEED_DWARF && !binary->has_dwarf) ||
		    (wanted->need == NEED_CODE && !binary->has_code))
			continue;
		bytes = read_binary(session, binary);
		if (bytes)
			return symbol_file_from_found(binary->path, bytes);
	}
	return NULL;
}
