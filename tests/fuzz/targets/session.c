// SPDX-License-Identifier: GPL-2.0-or-later
/* A session file; or else its metadata and samples, with a chunk's magic between. */
#include "../fuzz.h"
#include "session/chunk.h"

/* A fuzzer could get past neither the checksum nor the compression. */
static void add_chunk(GByteArray *file, enum chunk_kind kind, struct cursor records)
{
	const GByteArray bytes = { .data = (uint8_t *)records.next, .len = cursor_left(&records) };
	g_autoptr(GByteArray) chunk = encode_chunk(kind, CHUNK_METADATA - kind, &bytes);

	g_byte_array_append(file, chunk->data, chunk->len);
}

void fuzz(struct cursor input)
{
	g_autoptr(GByteArray) file = encode_file_header();
	struct cursor samples = input;

	if (cursor_starts_with(input, SESSION_MAGIC, strlen(SESSION_MAGIC)) ||
	    !cursor_seek(&samples, CHUNK_MAGIC, strlen(CHUNK_MAGIC))) {
		view_session(as_file(input.next, cursor_left(&input)));
		return;
	}
	add_chunk(file, CHUNK_METADATA, cursor_over(input.next, samples.next - input.next));
	add_chunk(file, CHUNK_SAMPLES, cursor_at(samples, strlen(CHUNK_MAGIC)));
	view_session(as_file(file->data, file->len));
}
