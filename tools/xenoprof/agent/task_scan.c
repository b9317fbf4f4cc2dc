// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "agent/tasks.h"
#include "session/containers.h"

/* Linux's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xeffffffc

static char *read_about(uint32_t pid, const char *what)
{
	g_autofree char *path = g_strdup_printf("/proc/%" PRIu32 "/%s", pid, what);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

static void scan_mappings(GArray *events, struct process_event process)
{
	g_autofree char *text = read_about(process.pid, "maps");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct task_event task = { .event = process };
		struct mapping *mapping = &task.event.mapping;
		char access[5];
		int path_at;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &mapping->start, &mapping->end, access, &task.file_offset, &task.inode,
			   &path_at) != 5 ||
		    access[2] != 'x')
			continue;
		task.event.change = PROCESS_MAPS;
		task.text = g_strdup(line + path_at);
		g_array_append_val(events, task);
	}
}

static uint64_t find_pid_namespace(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%" PRIu32 "/ns/pid", pid);
	struct stat status;

	return stat(path, &status) || status.st_ino == FIRST_PID_NAMESPACE ? 0 : status.st_ino;
}

char *find_container(uint32_t pid)
{
	g_autofree char *cgroups = read_about(pid, "cgroup");

	return cgroups ? container_name(cgroups, find_pid_namespace(pid)) : NULL;
}

void scan_processes(GArray *events, uint64_t time_ns)
{
	struct task_event task = { .event.time_ns = time_ns, .text = g_strdup(IDLE_PROCESS_NAME) };
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	uint64_t pid;

	g_array_append_val(events, task);
	for (const char *entry; proc && (entry = g_dir_read_name(proc));) {
		if (!g_ascii_string_to_unsigned(entry, 10, 1, INT32_MAX, &pid, NULL) ||
		    !(task.text = read_about(pid, "comm")))
			continue;
		if (g_str_has_suffix(task.text, "\n"))
			task.text[strlen(task.text) - 1] = '\0';
		/* A kworker's name has a suffix for its current work, which is cut off. */
		if (g_str_has_prefix(task.text, "kworker/"))
			task.text[strcspn(task.text, "-+")] = '\0';
		task.event.pid = pid;
		g_array_append_val(events, task);
		scan_mappings(events, task.event);
	}
}
