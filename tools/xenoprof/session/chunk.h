/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The framing of a session file: compressed, checksummed chunks after a short header. */
#ifndef XENOPROF_SESSION_CHUNK_H
#define XENOPROF_SESSION_CHUNK_H

#include "session/format.h"
#include "util/cursor.h"
#include "util/error.h"

GByteArray *encode_file_header(void);
GByteArray *encode_chunk(enum chunk_kind kind, uint32_t sequence, const GByteArray *records);

/* Records that many chunks share can be compressed once, and appended to each of those chunks. */
GBytes *pack_records(const GByteArray *records);
GByteArray *encode_chunk_with_packed(enum chunk_kind kind, uint32_t sequence,
				     const GByteArray *records, GBytes *packed, size_t size);

/* Appends the @size bytes in @packed to @records, or nothing if they are damaged. */
void unpack_records(GByteArray *records, GBytes *packed, size_t size);

/* Reads only the chunks that were there at opening, so that all passes agree on a growing file. */
struct chunk_reader {
	int fd;
	uint64_t size, offset;
	uint64_t chunk_offset; /* Of the chunk that was read last. */
	GByteArray *stored, *records;

	/* What this pass has found so far. */
	uint32_t next_sequence;
	uint64_t damaged_chunks;
	uint64_t suspect_bytes;
};

bool chunk_reader_init(struct chunk_reader *reader, const char *path, GError **error);
void chunk_reader_deinit(struct chunk_reader *reader);

/* Call after chunk_reader_deinit().  The reader keeps the file size that it had before. */
bool chunk_reader_reopen(struct chunk_reader *reader, const char *path, GError **error);

/* Makes a second reader of the file, for use while @first is in the middle of a pass. */
void chunk_reader_init_beside(struct chunk_reader *reader, const struct chunk_reader *first);
void chunk_reader_rewind(struct chunk_reader *reader);

/* The next chunk is the first that begins at @offset or later. */
void chunk_reader_seek(struct chunk_reader *reader, uint64_t offset);

/* The records of the next good chunk of @kind, valid until the next call. */
bool chunk_reader_next(struct chunk_reader *reader, enum chunk_kind kind,
		       struct cursor *records_ret);

/* Like chunk_reader_next(), but for any kind of chunk, even one from a later release. */
bool chunk_reader_next_of_any(struct chunk_reader *reader, uint32_t *kind_ret,
			      struct cursor *records_ret);

/* Returns false at the chunk's end.  A record that is cut short fails @chunk. */
static inline bool next_record(struct cursor *chunk, uint64_t *type_ret, struct cursor *body_ret)
{
	if (!cursor_left(chunk))
		return false;
	*type_ret = cursor_varint(chunk);
	*body_ret = cursor_take(chunk, cursor_varint(chunk));
	return !body_ret->failed;
}

#endif
