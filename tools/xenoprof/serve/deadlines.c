// SPDX-License-Identifier: GPL-2.0-or-later
#include "serve/deadlines.h"

#include <glib.h>
#include <microhttpd.h>
#include <stdbool.h>

struct deadlines {
	GThread *thread;
	GMutex lock; /* Protects all below. */
	GCond wake;
	GHashTable *by_socket; /* Deadlines, in microseconds. */
	bool is_stopping;
};

static gboolean cut_off_if_late(void *socket, void *deadline, G_GNUC_UNUSED void *unused)
{
	return (int64_t)GPOINTER_TO_SIZE(deadline) < g_get_monotonic_time() &&
	       !shutdown(GPOINTER_TO_INT(socket), SHUT_RDWR);
}

static void *watch(void *data)
{
	struct deadlines *deadlines = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&deadlines->lock);

	while (!deadlines->is_stopping) {
		g_hash_table_foreach_remove(deadlines->by_socket, cut_off_if_late, NULL);
		g_cond_wait_until(&deadlines->wake, &deadlines->lock,
				  g_get_monotonic_time() + G_USEC_PER_SEC);
	}
	return NULL;
}

struct deadlines *deadlines_create(void)
{
	struct deadlines *deadlines = g_new0(struct deadlines, 1);

	deadlines->by_socket = g_hash_table_new(NULL, NULL);
	deadlines->thread = g_thread_new("deadlines", watch, deadlines);
	return deadlines;
}

void deadlines_destroy(struct deadlines *deadlines)
{
	g_mutex_lock(&deadlines->lock);
	deadlines->is_stopping = true;
	g_cond_signal(&deadlines->wake);
	g_mutex_unlock(&deadlines->lock);
	g_thread_join(deadlines->thread);
	g_hash_table_unref(deadlines->by_socket);
	g_free(deadlines);
}

void deadlines_set(struct deadlines *deadlines, struct MHD_Connection *connection,
		   unsigned int seconds)
{
	void *socket = GINT_TO_POINTER(
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&deadlines->lock);

	if (seconds)
		g_hash_table_insert(deadlines->by_socket, socket,
				    GSIZE_TO_POINTER(g_get_monotonic_time() +
						     (int64_t)seconds * G_USEC_PER_SEC));
	else
		g_hash_table_remove(deadlines->by_socket, socket);
}
