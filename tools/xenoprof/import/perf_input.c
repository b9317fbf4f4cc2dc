// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_input.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "import/perf_file.h"
#include "util/file.h"
#include "util/moment.h"

#define MAX_STREAMS 8192

void perf_input_clear(struct perf_input *input)
{
	g_clear_pointer(&input->parts, g_ptr_array_unref);
}

bool begins_like_perf_data(FILE *in)
{
	uint8_t start[PERF_MAGIC_SIZE];
	size_t size = fread(start, 1, sizeof(start), in);

	/* glibc takes back any number of bytes. */
	for (size_t i = size; i--;)
		ungetc(start[i], in);
	return is_perf_magic(start, size);
}

static bool add_part(struct perf_input *input, int fd, const char *name, GError **error)
{
	g_autoptr(GMappedFile) mapped = NULL;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || !(mapped = g_mapped_file_new_from_fd(fd, false, NULL)))
		return fail_file(error, "read", name);
	if (!input->parts) {
		input->parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
		input->written_ns = CLAMP(status.st_mtim.tv_sec, 0, MAX_MOMENT_NS / NS_PER_SECOND) *
					    (int64_t)NS_PER_SECOND +
				    status.st_mtim.tv_nsec;
	}
	g_ptr_array_add(input->parts, g_mapped_file_get_bytes(mapped));
	return true;
}

static void carry_on(G_GNUC_UNUSED int number)
{
}

/* Ctrl-C is how a "perf record" in front of the pipe is ended, so the first one is left to perf. */
static bool copy_stream(FILE *in, int fd, const char *path, GError **error)
{
	const struct sigaction once = { .sa_handler = carry_on,
					.sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction before;
	char buffer[1 << 16];
	bool ok = true;
	size_t size;

	sigaction(SIGINT, &once, &before);
	while (ok && (size = fread(buffer, 1, sizeof(buffer), in)))
		ok = write_all(fd, buffer, size) || fail_file(error, "write", path);
	ok = ok && (!ferror(in) || fail_file(error, "read", "the input"));
	sigaction(SIGINT, &before, NULL);
	return ok;
}

bool read_perf_stream(struct perf_input *input, FILE *in, const char *neighbour, GError **error)
{
	g_autofree char *path = g_strconcat(neighbour, ".XXXXXX", NULL);
	auto_fd int fd = -1;
	struct stat status;

	if (!fstat(fileno(in), &status) && S_ISREG(status.st_mode) && !ftello(in))
		return add_part(input, fileno(in), "the input", error);
	if ((fd = g_mkstemp(path)) < 0)
		return fail_file(error, "create", path);
	unlink(path);
	return copy_stream(in, fd, path, error) && add_part(input, fd, path, error);
}

bool is_perf_directory(const char *path)
{
	g_autofree char *header = g_build_filename(path, "data", NULL);

	return g_file_test(header, G_FILE_TEST_IS_REGULAR);
}

bool read_perf_directory(struct perf_input *input, const char *path, GError **error)
{
	for (int i = -1; i < MAX_STREAMS; i++) {
		g_autofree char *name = i < 0 ? g_strdup_printf("%s/data", path) :
						g_strdup_printf("%s/data.%d", path, i);
		auto_fd int fd = -1;

		if (i >= 0 && !g_file_test(name, G_FILE_TEST_IS_REGULAR))
			break;
		fd = open(name, O_RDONLY | O_CLOEXEC);
		if (!add_part(input, fd, name, error))
			return false;
	}
	return true;
}
