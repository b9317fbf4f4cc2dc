// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "session/format.h"
#include "util/file.h"
#include "util/leftovers.h"

#define OWN_FILES "/proc/self/fd"

static void choose_temp_path(struct output *output)
{
	g_autofree char *directory = g_path_get_dirname(output->path);

	output->temp_path =
		g_strdup_printf("%s/.xenoprof-%08x%08x", directory, g_random_int(), g_random_int());
	leftover_add(output->temp_path);
}

/* An O_TMPFILE vanishes even if we are killed, but not all file systems support it. */
static int open_temp_file(struct output *output)
{
	g_autofree char *directory = g_path_get_dirname(output->path);
	int fd = access(OWN_FILES, F_OK) ? -1 :
					   open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		return fd;
	choose_temp_path(output);
	return open(output->temp_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
}

/* If /dev/stdout is redirected to a log, the log must be appended to, and not replaced. */
static bool is_standard_output(const char *path)
{
	struct stat named, ours;

	return !stat(path, &named) && !fstat(STDOUT_FILENO, &ours) && named.st_dev == ours.st_dev &&
	       named.st_ino == ours.st_ino;
}

struct output *output_create(const char *path, GError **error)
{
	g_autoptr(Output) output = g_new0(struct output, 1);
	struct stat status;
	int fd;

	/* Resolve links, so that the target is replaced and not the link. */
	output->path = realpath(path, NULL) ?: g_strdup(path);
	output->is_direct = true;
	if (is_standard_output(path)) {
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		output->is_direct = false;
		fd = open_temp_file(output);
	}
	if (fd < 0 || !(output->stream = fdopen(fd, "w"))) {
		set_file_error(error, "write", path);
		close_fd(&fd);
		return NULL;
	}
	return g_steal_pointer(&output);
}

void output_destroy(struct output *output)
{
	if (!output)
		return;
	if (output->stream)
		fclose(output->stream);
	if (output->temp_path)
		unlink(output->temp_path);
	leftover_forget(output->temp_path);
	g_free(output->temp_path);
	g_free(output->path);
	g_free(output);
}

/* linkat() cannot replace a file, so link to a temporary name, which is then renamed. */
static bool link_temp_file(struct output *output)
{
	g_autofree char *own = g_strdup_printf(OWN_FILES "/%d", fileno(output->stream));

	choose_temp_path(output);
	return !linkat(AT_FDCWD, own, AT_FDCWD, output->temp_path, AT_SYMLINK_FOLLOW);
}

bool output_publish(struct output *output, GError **error)
{
	if (fflush(output->stream) || ferror(output->stream))
		return fail_file(error, "write", output->path);
	if (output->is_direct)
		return true;
	if ((!output->temp_path && !link_temp_file(output)) ||
	    fclose(g_steal_pointer(&output->stream)) || rename(output->temp_path, output->path))
		return fail_file(error, "write", output->path);
	leftover_forget(output->temp_path);
	g_clear_pointer(&output->temp_path, g_free);
	return true;
}

bool check_output_is_not_session(const char *path, GError **error)
{
	auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char magic[sizeof(SESSION_MAGIC)] = "";

	if (pread(fd, magic, strlen(SESSION_MAGIC), 0) > 0 && !strcmp(magic, SESSION_MAGIC))
		return fail_usage(error, "%s is a session; give -o another name", path);
	return true;
}
