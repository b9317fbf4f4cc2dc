// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include "util/encode.h"
#include "util/file.h"

#define COMPRESSION_LEVEL 1
#define CRC_SIZE 4

/* Metadata stay in memory once they are read, so limit how far they may decompress. */
#define SUSPECT_RATIO 100
#define MAX_SUSPECT_BYTES (16 << 20)

struct chunk_header {
	uint32_t kind, sequence, size, stored_size, crc;
};

static void append_crc(GByteArray *header)
{
	put_uint(header, crc32(0, header->data, header->len), CRC_SIZE);
}

static bool has_valid_crc(const uint8_t *header, size_t size)
{
	return crc32(0, header, size - CRC_SIZE) ==
	       cursor_uint_at(cursor_over(header, size), size - CRC_SIZE, CRC_SIZE);
}

GByteArray *encode_file_header(void)
{
	GByteArray *out = g_byte_array_new();

	g_byte_array_append(out, (const uint8_t *)SESSION_MAGIC, strlen(SESSION_MAGIC));
	put_uint(out, SESSION_VERSION, 4);
	append_crc(out);
	return out;
}

/*
 * A guest's symbols can compress without bound, and other domains' records share their chunk.
 * Padding keeps the reader from dropping it as a decompression bomb.
 */
static void pad(GByteArray *stored, size_t wanted)
{
	if (stored->len >= wanted)
		return;
	put_uint(stored, ZSTD_MAGIC_SKIPPABLE_START, 4);
	put_uint(stored, wanted, 4);
	g_byte_array_set_size(stored, stored->len + wanted);
	memset(stored->data + stored->len - wanted, 0, wanted);
}

static GByteArray *compress_records(const GByteArray *records)
{
	/* Creating a context costs more than compressing a small chunk. */
	static ZSTD_CCtx *spare;
	ZSTD_CCtx *context =
		__atomic_exchange_n(&spare, NULL, __ATOMIC_ACQ_REL) ?: ZSTD_createCCtx();
	GByteArray *stored =
		g_byte_array_set_size(g_byte_array_new(), ZSTD_compressBound(records->len));
	size_t size;

	size = ZSTD_compressCCtx(context, stored->data, stored->len, records->data, records->len,
				 COMPRESSION_LEVEL);
	ZSTD_freeCCtx(__atomic_exchange_n(&spare, context, __ATOMIC_ACQ_REL));
	if (ZSTD_isError(size)) /* The buffer fits the worst case, so only memory can be lacking. */
		g_error("%s", ZSTD_getErrorName(size));
	return g_byte_array_set_size(stored, size);
}

GBytes *pack_records(const GByteArray *records)
{
	g_autoptr(GByteArray) stored = compress_records(records);

	return g_bytes_new(stored->data, stored->len);
}

void unpack_records(GByteArray *records, GBytes *packed, size_t size)
{
	size_t before = records->len;

	g_byte_array_set_size(records, before + size);
	if (ZSTD_decompress(records->data + before, size, g_bytes_get_data(packed, NULL),
			    g_bytes_get_size(packed)) != size)
		g_byte_array_set_size(records, before);
}

GByteArray *encode_chunk_with_packed(enum chunk_kind kind, uint32_t sequence,
				     const GByteArray *records, GBytes *packed, size_t size)
{
	g_autoptr(GByteArray) stored = compress_records(records);
	GByteArray *out = g_byte_array_new();

	if (packed)
		g_byte_array_append(stored, g_bytes_get_data(packed, NULL),
				    g_bytes_get_size(packed));
	if (kind == CHUNK_METADATA)
		pad(stored, (records->len + size) / SUSPECT_RATIO);

	g_byte_array_append(out, (const uint8_t *)CHUNK_MAGIC, strlen(CHUNK_MAGIC));
	put_uint(out, kind, 4);
	put_uint(out, sequence, 4);
	put_uint(out, records->len + size, 4);
	put_uint(out, stored->len, 4);
	put_uint(out, crc32(0, stored->data, stored->len), CRC_SIZE);
	append_crc(out);
	return g_byte_array_append(out, stored->data, stored->len);
}

GByteArray *encode_chunk(enum chunk_kind kind, uint32_t sequence, const GByteArray *records)
{
	return encode_chunk_with_packed(kind, sequence, records, NULL, 0);
}

static bool read_at(const struct chunk_reader *reader, uint64_t offset, void *to, size_t size)
{
	return offset + size <= reader->size &&
	       TEMP_FAILURE_RETRY(pread(reader->fd, to, size, offset)) == (ssize_t)size;
}

static bool read_header(const struct chunk_reader *reader, struct chunk_header *header)
{
	uint8_t bytes[CHUNK_HEADER_SIZE];
	struct cursor c = cursor_at(cursor_over(bytes, sizeof(bytes)), strlen(CHUNK_MAGIC));

	if (!read_at(reader, reader->offset, bytes, sizeof(bytes)) ||
	    memcmp(bytes, CHUNK_MAGIC, strlen(CHUNK_MAGIC)) || !has_valid_crc(bytes, sizeof(bytes)))
		return false;

	header->kind = cursor_uint(&c, 4);
	header->sequence = cursor_uint(&c, 4);
	header->size = cursor_uint(&c, 4);
	header->stored_size = cursor_uint(&c, 4);
	header->crc = cursor_uint(&c, CRC_SIZE);
	return header->size <= CHUNK_MAX_SIZE &&
	       header->stored_size <= ZSTD_compressBound(CHUNK_MAX_SIZE) &&
	       reader->offset + sizeof(bytes) + header->stored_size <= reader->size;
}

static bool check_file_header(struct chunk_reader *reader, const char *path, GError **error)
{
	uint8_t bytes[SESSION_HEADER_SIZE];
	struct chunk_header first;
	uint32_t version;

	if (read_at(reader, 0, bytes, sizeof(bytes)) &&
	    !memcmp(bytes, SESSION_MAGIC, strlen(SESSION_MAGIC)) &&
	    has_valid_crc(bytes, sizeof(bytes))) {
		version =
			cursor_uint_at(cursor_over(bytes, sizeof(bytes)), strlen(SESSION_MAGIC), 4);
		if (version <= SESSION_VERSION)
			return true;
		return fail(error,
			    "%s has format version %" PRIu32
			    ", and this xenoprof reads up to %d; upgrade xenoprof",
			    path, version, SESSION_VERSION);
	}

	/* The chunks after a damaged file header can still be read. */
	if (read_header(reader, &first))
		return true;
	return fail(error, "%s is not a xenoprof session; name one that was recorded or imported",
		    path);
}

bool chunk_reader_init(struct chunk_reader *reader, const char *path, GError **error)
{
	struct stat status;

	*reader = (struct chunk_reader){
		.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
		.stored = g_byte_array_new(),
		.records = g_byte_array_new(),
	};
	if (reader->fd < 0 || fstat(reader->fd, &status))
		return fail_file(error, "open", path);

	reader->size = status.st_size;
	chunk_reader_rewind(reader);
	return check_file_header(reader, path, error);
}

void chunk_reader_init_beside(struct chunk_reader *reader, const struct chunk_reader *first)
{
	*reader = (struct chunk_reader){
		.fd = fcntl(first->fd, F_DUPFD_CLOEXEC, 0),
		.size = first->size,
		.stored = g_byte_array_new(),
		.records = g_byte_array_new(),
	};
	chunk_reader_rewind(reader);
}

void chunk_reader_deinit(struct chunk_reader *reader)
{
	close_fd(&reader->fd);
	g_clear_pointer(&reader->stored, g_byte_array_unref);
	g_clear_pointer(&reader->records, g_byte_array_unref);
}

bool chunk_reader_reopen(struct chunk_reader *reader, const char *path, GError **error)
{
	uint64_t size = reader->size;
	bool is_open = chunk_reader_init(reader, path, error);

	reader->size = size;
	if (!is_open)
		chunk_reader_deinit(reader);
	return is_open;
}

void chunk_reader_rewind(struct chunk_reader *reader)
{
	reader->offset = SESSION_HEADER_SIZE;
	reader->next_sequence = 0;
	reader->damaged_chunks = 0;
	reader->suspect_bytes = 0;
}

void chunk_reader_seek(struct chunk_reader *reader, uint64_t offset)
{
	chunk_reader_rewind(reader);
	reader->offset = MAX(reader->offset, offset);
}

/* Move on to the next place where a chunk may begin. */
static void resynchronize(struct chunk_reader *reader)
{
	const size_t magic_size = strlen(CHUNK_MAGIC);
	uint8_t block[4096];

	for (reader->offset++; reader->offset + CHUNK_HEADER_SIZE <= reader->size;) {
		size_t size = MIN(sizeof(block), reader->size - reader->offset);
		const uint8_t *found = NULL;

		if (read_at(reader, reader->offset, block, size))
			found = memmem(block, size, CHUNK_MAGIC, magic_size);
		if (found) {
			reader->offset += found - block;
			return;
		}
		reader->offset += size - magic_size + 1;
	}
	reader->offset = reader->size;
}

static bool is_bomb(struct chunk_reader *reader, const struct chunk_header *header)
{
	if (header->kind != CHUNK_METADATA || header->size / SUSPECT_RATIO <= header->stored_size)
		return false;
	reader->suspect_bytes += header->size;
	return reader->suspect_bytes > MAX_SUSPECT_BYTES;
}

static void free_context(void *context)
{
	ZSTD_freeDCtx(context);
}

/* Creating a context costs more than decompressing a small chunk. */
static ZSTD_DCtx *own_context(void)
{
	static GPrivate context = G_PRIVATE_INIT(free_context);

	if (!g_private_get(&context))
		g_private_set(&context, ZSTD_createDCtx());
	return g_private_get(&context);
}

static bool read_payload(struct chunk_reader *reader, uint64_t offset,
			 const struct chunk_header *header)
{
	GByteArray *stored = g_byte_array_set_size(reader->stored, header->stored_size);

	if (!read_at(reader, offset, stored->data, stored->len) ||
	    crc32(0, stored->data, stored->len) != header->crc)
		return false;
	g_byte_array_set_size(reader->records, header->size);
	return ZSTD_decompressDCtx(own_context(), reader->records->data, header->size, stored->data,
				   stored->len) == header->size;
}

/* If @wanted is NULL, any kind of chunk will do. */
static bool next_chunk(struct chunk_reader *reader, const uint32_t *wanted, uint32_t *kind_ret,
		       struct cursor *records_ret)
{
	struct chunk_header header;

	while (reader->offset < reader->size) {
		uint64_t payload = reader->offset + CHUNK_HEADER_SIZE;

		if (!read_header(reader, &header)) {
			resynchronize(reader);
			continue;
		}
		reader->chunk_offset = reader->offset;
		reader->offset = payload + header.stored_size;

		/*
		 * Both passes see a gap in the sequence, so only the pass over metadata counts it.
		 */
		if (header.sequence > reader->next_sequence &&
		    (!wanted || *wanted == CHUNK_METADATA))
			reader->damaged_chunks += header.sequence - reader->next_sequence;
		reader->next_sequence = header.sequence + 1;

		if (wanted && header.kind != *wanted)
			continue;
		if (!is_bomb(reader, &header) && read_payload(reader, payload, &header)) {
			*kind_ret = header.kind;
			*records_ret = cursor_over(reader->records->data, header.size);
			return true;
		}
		reader->damaged_chunks++;
	}
	return false;
}

bool chunk_reader_next(struct chunk_reader *reader, enum chunk_kind kind,
		       struct cursor *records_ret)
{
	uint32_t wanted = kind, found;

	return next_chunk(reader, &wanted, &found, records_ret);
}

bool chunk_reader_next_of_any(struct chunk_reader *reader, uint32_t *kind_ret,
			      struct cursor *records_ret)
{
	return next_chunk(reader, NULL, kind_ret, records_ret);
}
