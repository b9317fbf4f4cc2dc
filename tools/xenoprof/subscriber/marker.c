// SPDX-License-Identifier: GPL-2.0-or-later
#include "subscriber/marker.h"

#include <fcntl.h>
#include <sys/file.h>

#include "util/file.h"
#include "util/process.h"
#include "util/text.h"

#define MARKER_DIR RUN_DIR "/recordings"

/* The owner holds a lock on the file, since a pid can be reused. */
struct marker {
	int fd;
	char *path;
	json_t *content;
};

static void save(const struct marker *marker)
{
	if (!ftruncate(marker->fd, 0))
		json_dumpfd(marker->content, marker->fd, JSON_COMPACT);
}

struct marker *marker_create(const char *command)
{
	struct marker *marker = g_new(struct marker, 1);

	forget_dead_recordings(command);
	g_mkdir_with_parents(MARKER_DIR, 0700);
	marker->path = g_strdup_printf(MARKER_DIR "/%d", getpid());
	marker->content =
		json_pack("{ss si sn sn}", "command", command, "pid", getpid(), "file", "error");
	marker->fd = open(marker->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	flock(marker->fd, LOCK_EX);
	return marker;
}

void marker_set_file(struct marker *marker, const char *path)
{
	json_set(marker->content, "file", json_text(path));
	save(marker);
}

void marker_destroy(struct marker *marker, const GError *failure)
{
	if (failure) {
		json_set(marker->content, "error", json_text(failure->message));
		save(marker);
	} else {
		unlink(marker->path);
	}
	close_fd(&marker->fd);
	json_decref(marker->content);
	g_free(marker->path);
	g_free(marker);
}

/* Returns NULL while the marker's owner is alive. */
static json_t *read_if_dead(const char *path)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool is_locked = flock(fd, LOCK_SH | LOCK_NB);
	json_auto_t *content = json_loadfd(fd, 0, NULL);

	if (!content || access(path, F_OK) ||
	    (is_locked && process_state_of(json_integer_value(json_object_get(content, "pid"))) !=
				  PROCESS_IS_DYING))
		return NULL;
	return json_incref(content);
}

/*
 * Lists the dead recordings.  Deletes the markers of the command @forgotten, unless that is NULL.
 */
static json_t *scan(const char *forgotten)
{
	g_autoptr(GDir) dir = g_dir_open(MARKER_DIR, 0, NULL);
	json_t *dead = json_array();

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(MARKER_DIR, name, NULL);
		json_t *content = read_if_dead(path);

		if (!content)
			continue;
		if (forgotten &&
		    !g_strcmp0(json_string_value(json_object_get(content, "command")), forgotten))
			unlink(path);
		json_array_append_new(dead, content);
	}
	return dead;
}

json_t *list_dead_recordings(void)
{
	return scan(NULL);
}

void forget_dead_recordings(const char *command)
{
	json_decref(scan(command));
}
