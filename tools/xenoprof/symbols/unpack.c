// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unpack.h"

#include <archive.h>
#include <sys/mman.h>

#include "util/cursor.h"

/* The x86 boot protocol. */
#define SETUP_SECTORS_AT 0x1f1
#define MAGIC_AT 0x202
#define PROTOCOL_AT 0x206
#define VERSION_STRING_AT 0x20e
#define PAYLOAD_OFFSET_AT 0x248
#define PAYLOAD_LENGTH_AT 0x24c
#define SECTOR_SIZE 512
#define PROTOCOL_WITH_PAYLOAD 0x208

/* An EFI program that unpacks the kernel, as arm64 has it from Linux 6.1. */
#define ZBOOT_MAGIC "MZ\0\0zimg"
#define ZBOOT_OFFSET_AT 8
#define ZBOOT_LENGTH_AT 12

#define SIZE_BYTES 4
#define FIRST_READ (64 << 10)

#define DAMAGED "is cut short or damaged; copy it again"
#define TOO_LARGE "it unpacks to more than %d MiB; if it is genuine, unpack it yourself"

static const struct compression {
	const char *magic;
	size_t magic_size;
	int filter;
} compressions[] = {
	{ "\x1f\x8b", 2, ARCHIVE_FILTER_GZIP },
	{ "BZh", 3, ARCHIVE_FILTER_BZIP2 },
	{ "\x5d\x00\x00", 3, ARCHIVE_FILTER_LZMA },
	{ "\xfd"
	  "7zXZ",
	  5, ARCHIVE_FILTER_XZ },
	{ "\x89LZO", 4, ARCHIVE_FILTER_LZOP },
	{ "\x02\x21\x4c\x18", 4, ARCHIVE_FILTER_LZ4 },
	{ "\x04\x22\x4d\x18", 4, ARCHIVE_FILTER_LZ4 },
	{ "\x28\xb5\x2f\xfd", 4, ARCHIVE_FILTER_ZSTD },
};

static const struct compression *find_compression(struct cursor c)
{
	for (size_t i = 0; i < G_N_ELEMENTS(compressions); i++)
		if (cursor_starts_with(c, compressions[i].magic, compressions[i].magic_size))
			return &compressions[i];
	return NULL;
}

static bool is_gzip(struct cursor c)
{
	const struct compression *compression = find_compression(c);

	return compression && compression->filter == ARCHIVE_FILTER_GZIP;
}

bool is_compressed(GBytes *bytes)
{
	return find_compression(cursor_over_bytes(bytes));
}

bool is_bzimage(GBytes *bytes)
{
	struct cursor image = cursor_over_bytes(bytes);

	return cursor_uint_at(image, SECTOR_SIZE - 2, 2) == 0xaa55 &&
	       cursor_starts_with(cursor_at(image, MAGIC_AT), "HdrS", 4);
}

bool is_zboot(GBytes *bytes)
{
	return cursor_starts_with(cursor_over_bytes(bytes), ZBOOT_MAGIC, sizeof(ZBOOT_MAGIC) - 1);
}

char *bzimage_release(GBytes *bytes)
{
	struct cursor image = cursor_over_bytes(bytes);
	uint64_t offset = cursor_uint_at(image, VERSION_STRING_AT, 2);
	struct cursor at = cursor_at(image, SECTOR_SIZE + offset);
	const char *version = offset ? cursor_string(&at) : NULL;

	return version ? g_strndup(version, strcspn(version, " ")) : NULL;
}

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static struct archive *open_stream(struct cursor input, GError **error)
{
	const struct compression *compression = find_compression(input);
	g_autoptr(Archive) stream = archive_read_new();
	g_autofree char *lzop = NULL;
	struct archive_entry *entry;

	if (!compression)
		return fail_null(error,
				 "its compression is not one that Linux has; name the vmlinux");

	/* Where libarchive was built without LZO, as in Debian, it runs the program. */
	if (archive_read_support_filter_by_code(stream, compression->filter) == ARCHIVE_WARN &&
	    compression->filter == ARCHIVE_FILTER_LZOP && !(lzop = g_find_program_in_path("lzop")))
		return fail_null(error, "it is compressed with LZO; install lzop");

	archive_read_support_format_raw(stream);
	if (archive_read_open_memory(stream, input.next, cursor_left(&input)) ||
	    archive_read_next_header(stream, &entry) || archive_filter_count(stream) < 2)
		return fail_null(error, "its compressed data " DAMAGED);
	return g_steal_pointer(&stream);
}

struct area {
	uint8_t *start;
	size_t size;
};

static void free_area(void *data)
{
	struct area *area = data;

	munmap(area->start, area->size);
	g_free(area);
}

/* Pages are touched only as they fill, so the whole limit can be reserved and never moved. */
static GBytes *reserve(size_t size, GError **error)
{
	struct area area = { .size = size };

	area.start = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (area.start == MAP_FAILED)
		return fail_null(error, "there is no memory to unpack it; raise ulimit -v");
	madvise(area.start, size, MADV_HUGEPAGE);
	return g_bytes_new_with_free_func(area.start, size, free_area,
					  g_memdup2(&area, sizeof(area)));
}

/*
 * No form of symbols begins with NULs or a long run of one byte, but the usual decompression bomb
 * does.
 */
static bool is_filler(const uint8_t *data, size_t size)
{
	return size == FIRST_READ && !memcmp(data, data + 1, size - 1);
}

/* One byte past @limit is enough to tell the caller that there is more. */
static GBytes *inflate_up_to(struct cursor input, size_t limit, GError **error)
{
	g_autoptr(Archive) stream = open_stream(input, error);
	g_autoptr(GBytes) buffer = stream ? reserve(limit + 1, error) : NULL;
	size_t size = 0;
	uint8_t *out;
	ssize_t got;

	if (!buffer)
		return NULL;
	out = (uint8_t *)g_bytes_get_data(buffer, NULL);
	do {
		got = archive_read_data(stream, out + size,
					MIN(limit + 1 - size, size ? SIZE_MAX : FIRST_READ));
		if (got < 0)
			return fail_null(error, "its compressed data " DAMAGED);
		size += got;
		if (is_filler(out, size))
			return fail_null(
				error,
				"it unpacks to filler, not to symbols; name a kernel's file");
	} while (got && size <= limit);
	return g_bytes_new_from_bytes(buffer, 0, size);
}

/* Linux's build ends its payload with the unpacked size.  Only gzip has that inside its stream. */
static GBytes *unpack_payload(struct cursor payload, GError **error)
{
	size_t length = cursor_left(&payload);
	uint64_t size = cursor_uint_at(payload, length - SIZE_BYTES, SIZE_BYTES);
	g_autoptr(GBytes) kernel = NULL;

	if (!size)
		return fail_null(error, "the kernel image " DAMAGED);
	if (size > MAX_UNPACKED)
		return fail_null(error, TOO_LARGE, MAX_UNPACKED >> 20);

	if (!is_gzip(payload))
		payload = cursor_take(&payload, length - SIZE_BYTES);
	kernel = inflate_up_to(payload, size, error);
	if (kernel && g_bytes_get_size(kernel) != size)
		return fail_null(error,
				 "the kernel does not unpack to its stated size, so it " DAMAGED);
	return g_steal_pointer(&kernel);
}

GBytes *decompress(GBytes *bytes, GError **error)
{
	struct cursor input = cursor_over_bytes(bytes);

	/*
	 * A bare payload, such as vmlinux.bin.xz, is recognised only by the right size at its end.
	 */
	g_autoptr(GBytes) content = is_gzip(input) ? NULL : unpack_payload(input, NULL);

	content = content ?: inflate_up_to(input, MAX_UNPACKED, error);
	if (content && g_bytes_get_size(content) > MAX_UNPACKED)
		return fail_null(error, TOO_LARGE, MAX_UNPACKED >> 20);
	return g_steal_pointer(&content);
}

GBytes *decompress_up_to(struct cursor input, size_t limit)
{
	g_autoptr(GBytes) content = inflate_up_to(input, limit, NULL);

	return content && g_bytes_get_size(content) <= limit ? g_steal_pointer(&content) : NULL;
}

GBytes *unpack_bzimage(GBytes *bytes, GError **error)
{
	struct cursor image = cursor_over_bytes(bytes);
	uint64_t sectors = cursor_uint_at(image, SETUP_SECTORS_AT, 1) ?: 4;
	uint64_t length = cursor_uint_at(image, PAYLOAD_LENGTH_AT, 4);
	struct cursor rest = cursor_at(image, (sectors + 1) * SECTOR_SIZE +
						      cursor_uint_at(image, PAYLOAD_OFFSET_AT, 4));
	struct cursor payload = cursor_take(&rest, length);

	if (cursor_uint_at(image, PROTOCOL_AT, 2) < PROTOCOL_WITH_PAYLOAD)
		return fail_null(error, "this kernel is older than Linux 2.6.26; name its vmlinux");
	return unpack_payload(payload, error);
}

/* Whether the length includes the unpacked size after the stream depends on the release. */
GBytes *unpack_zboot(GBytes *bytes, GError **error)
{
	struct cursor image = cursor_over_bytes(bytes);
	uint64_t offset = cursor_uint_at(image, ZBOOT_OFFSET_AT, 4);
	uint64_t length = cursor_uint_at(image, ZBOOT_LENGTH_AT, 4);
	g_autoptr(GBytes) payload = NULL;

	if (cursor_at(image, offset + length).failed)
		return fail_null(error, "the kernel image " DAMAGED);
	payload = g_bytes_new_from_bytes(bytes, offset, length);
	return decompress(payload, error);
}
