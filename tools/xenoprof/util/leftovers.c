// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/leftovers.h"

#include <glib.h>
#include <stdio.h>

static GMutex lock;
static GSList *paths;

void leftover_add(const char *path)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	paths = g_slist_prepend(paths, (void *)path);
}

void leftover_forget(const char *path)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	paths = g_slist_remove(paths, path);
}

void leftovers_remove(void)
{
	g_mutex_lock(&lock);
	for (const GSList *path = paths; path; path = path->next)
		remove(path->data);
}
