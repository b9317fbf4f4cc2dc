// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static GBytes *read_stream(int fd, const char *path, size_t limit, GError **error)
{
	g_autoptr(GByteArray) data = g_byte_array_new();
	uint8_t block[65536];
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0) {
		if (data->len + (size_t)got > limit)
			return fail_null(error, "%s gives more than %zu MiB; name a regular file",
					 path, limit >> 20);
		g_byte_array_append(data, block, got);
	}
	if (got < 0) {
		set_file_error(error, "read", path);
		return NULL;
	}
	return g_byte_array_free_to_bytes(g_steal_pointer(&data));
}

GBytes *read_file(const char *path, size_t stream_limit, GError **error)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		set_file_error(error, "open", path);
		return NULL;
	}
	if (S_ISREG(status.st_mode) && status.st_size > (off_t)sysconf(_SC_PAGESIZE)) {
		/* Writable, since libelf may convert data in place. */
		g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, true, NULL);

		if (mapping)
			return g_mapped_file_get_bytes(mapping);
	}
	return read_stream(fd, path, stream_limit, error);
}

bool write_all(int fd, const void *data, size_t size)
{
	for (const char *next = data; size;) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, next, size));

		if (done < 0)
			return false;
		next += done;
		size -= done;
	}
	return true;
}
