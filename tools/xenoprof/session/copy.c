// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/copy.h"

#include "util/progress.h"

/* A chunk of an unknown kind need not consist of records. */
static bool has_records(uint32_t kind)
{
	return kind == CHUNK_SAMPLES || kind == CHUNK_METADATA || kind == CHUNK_BINARIES;
}

static void keep_unclaimed(struct builder *to, struct cursor *chunk, record_filter *claims,
			   GByteArray *kept)
{
	struct cursor body;
	uint64_t type;

	for (const uint8_t *start = chunk->next; next_record(chunk, &type, &body);
	     start = chunk->next)
		if (!claims(to, type, body))
			g_byte_array_append(kept, start, chunk->next - start);
}

bool copy_records(struct builder *to, const struct chunk_reader *from, record_filter *claims)
{
	STEP("copying the session", from->size);
	struct chunk_reader chunks;
	struct cursor chunk;
	bool is_whole = true;
	uint32_t kind;

	chunk_reader_init_beside(&chunks, from);
	while (chunk_reader_next_of_any(&chunks, &kind, &chunk)) {
		g_autoptr(GByteArray) kept = g_byte_array_new();

		if (has_records(kind))
			keep_unclaimed(to, &chunk, claims, kept);
		else
			g_byte_array_append(kept, chunk.next, cursor_left(&chunk));
		is_whole &= !chunk.failed;

		stream_flush(to->stream);
		if (kept->len || !has_records(kind))
			writer_submit(to->writer, kind, g_steal_pointer(&kept));
		step_advance(chunks.offset);
	}
	is_whole &= !chunks.damaged_chunks && chunks.fd >= 0;
	chunk_reader_deinit(&chunks);
	return is_whole;
}
