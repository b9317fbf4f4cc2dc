// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/process.h"

#include <malloc.h>
#include <glib.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

/* In /proc/PID/stat, counted from the state. */
#define FLAGS_FIELD 6
#define PENDING_FIELD 28
#define FLAG_EXITING 0x4

enum process_state process_state_of(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid), *text = NULL;
	g_auto(GStrv) fields = NULL;

	/* The process's name comes before, in brackets, and can have any character. */
	if (g_file_get_contents(path, &text, NULL, NULL) && strrchr(text, ')'))
		fields = g_strsplit(g_strchug(strrchr(text, ')') + 1), " ", -1);
	if (!fields || g_strv_length(fields) <= PENDING_FIELD ||
	    g_ascii_strtoull(fields[FLAGS_FIELD], NULL, 10) & FLAG_EXITING ||
	    g_ascii_strtoull(fields[PENDING_FIELD], NULL, 10) >> (SIGKILL - 1) & 1)
		return PROCESS_IS_DYING;
	return *fields[0] == 'T' ? PROCESS_IS_STOPPED : PROCESS_RUNS;
}

void keep_freed_memory(void)
{
	mallopt(M_ARENA_MAX, 2);
	mallopt(M_MMAP_THRESHOLD, 32 << 20);
	mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

void leave_session(G_GNUC_UNUSED void *unused)
{
	setsid();
}
