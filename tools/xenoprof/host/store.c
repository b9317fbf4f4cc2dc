// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/store.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <xenstore.h>

#include "util/file.h"

#define SILENCE_US (4 * G_USEC_PER_SEC)

/* A guest can write its devices' keys endlessly, so a change suspends the watch for this long. */
#define DEVICES_SUSPEND_US (G_USEC_PER_SEC / 2)
#define DEVICES_TOKEN 'd'

struct request {
	uint32_t domid;
	enum { FOLLOW_NAME, FORGET, FOLLOW_DEVICES } kind;
	int64_t due_us;
};

struct followed_devices {
	struct devices *devices; /* Or NULL. */
	enum { DEVICES_SUSPENDED, DEVICES_UNREAD, DEVICES_READ } watch;
};

/* The thread holds a reference, since it may never return from a call to xenstored. */
struct store {
	int wake_fd, changed_fd;

	GMutex lock; /* Protects all below. */
	GCond opened;
	bool is_open, is_closing;
	int failure; /* An errno. */
	uint32_t own_domid;
	int64_t call_began_us; /* When the thread's current call to xenstored began, or 0. */
	GQueue requests;
	GHashTable *followed; /* Domids. */
	GHashTable *names; /* By domid, once read. */
	GHashTable *devices; /* By domid. */
	GQueue delayed; /* Requests that are not due yet, the earliest first. */
};

static void destroy_followed_devices(void *followed)
{
	devices_unref(((struct followed_devices *)followed)->devices);
	g_free(followed);
}

static void clear_store(void *data)
{
	struct store *store = data;

	g_queue_clear_full(&store->delayed, g_free);
	g_hash_table_unref(store->devices);
	g_hash_table_unref(store->names);
	g_hash_table_unref(store->followed);
	g_queue_clear_full(&store->requests, g_free);
	g_cond_clear(&store->opened);
	g_mutex_clear(&store->lock);
	close_fd(&store->changed_fd);
	close_fd(&store->wake_fd);
}

static void begin_call(struct store *store)
{
	store->call_began_us = g_get_monotonic_time();
	g_mutex_unlock(&store->lock);
}

static void end_call(struct store *store)
{
	g_mutex_lock(&store->lock);
	store->call_began_us = 0;
}

static char *name_path(uint32_t domid)
{
	return g_strdup_printf("/local/domain/%" PRIu32 "/name", domid);
}

/* xl adds these to a name only while the domain migrates. */
static void strip_suffixes(char *name)
{
	static const char *const suffixes[] = { "--incoming", "--migratedaway" };

	for (size_t i = 0; name && i < G_N_ELEMENTS(suffixes); i++)
		if (g_str_has_suffix(name, suffixes[i]))
			name[strlen(name) - strlen(suffixes[i])] = '\0';
}

static void read_name(struct store *store, struct xs_handle *handle, uint32_t domid)
{
	g_autofree char *path = name_path(domid), *name = NULL;
	void *key = GUINT_TO_POINTER(domid);
	unsigned int size;

	begin_call(store);
	strip_suffixes(name = xs_read(handle, XBT_NULL, path, &size));
	end_call(store);

	/* A domain that is being destroyed keeps the name that it had. */
	if (!g_hash_table_contains(store->followed, key) ||
	    (!name && g_hash_table_contains(store->names, key)))
		return;
	g_hash_table_insert(store->names, key, g_steal_pointer(&name));
	eventfd_write(store->changed_fd, 1);
}

static struct followed_devices *find_followed(struct store *store, uint32_t domid)
{
	return g_hash_table_lookup(store->devices, GUINT_TO_POINTER(domid));
}

static void watch_devices(struct store *store, struct xs_handle *handle, uint32_t domid, bool is_on)
{
	g_autofree char *path = g_strdup_printf("/local/domain/%" PRIu32 "/device", domid);
	g_autofree char *token = g_strdup_printf("%c%" PRIu32, DEVICES_TOKEN, domid);

	if (find_followed(store, domid))
		find_followed(store, domid)->watch = is_on ? DEVICES_UNREAD : DEVICES_SUSPENDED;
	else if (is_on)
		return;
	begin_call(store);
	(is_on ? xs_watch : xs_unwatch)(handle, path, token);
	end_call(store);
}

static void read_devices(struct store *store, struct xs_handle *handle, uint32_t domid)
{
	struct followed_devices *followed;
	struct devices *devices;

	find_followed(store, domid)->watch = DEVICES_READ;
	begin_call(store);
	devices = devices_read(handle, domid, store->own_domid);
	end_call(store);

	if ((followed = find_followed(store, domid))) {
		devices_unref(followed->devices);
		followed->devices = g_steal_pointer(&devices);
		eventfd_write(store->changed_fd, 1);
	}
	devices_unref(devices);
}

static void note_devices_event(struct store *store, struct xs_handle *handle, uint32_t domid)
{
	const struct followed_devices *followed = find_followed(store, domid);
	const struct request later = { domid, FOLLOW_DEVICES,
				       g_get_monotonic_time() + DEVICES_SUSPEND_US };

	if (followed && followed->watch == DEVICES_UNREAD) {
		read_devices(store, handle, domid);
	} else if (followed && followed->watch == DEVICES_READ) {
		g_queue_push_tail(&store->delayed, g_memdup2(&later, sizeof(later)));
		watch_devices(store, handle, domid, false);
	}
}

/* A new watch always fires once, which triggers the first read of its keys. */
static void serve_request(struct store *store, struct xs_handle *handle, struct request request)
{
	g_autofree char *path = name_path(request.domid);
	g_autofree char *token = g_strdup_printf("%" PRIu32, request.domid);
	bool is_done;

	if (request.kind != FOLLOW_NAME)
		watch_devices(store, handle, request.domid, request.kind == FOLLOW_DEVICES);
	if (request.kind == FOLLOW_DEVICES)
		return;
	begin_call(store);
	is_done = (request.kind == FOLLOW_NAME ? xs_watch : xs_unwatch)(handle, path, token);
	end_call(store);
	if (request.kind == FOLLOW_NAME && !is_done)
		read_name(store, handle, request.domid);
}

/* Queues the delayed requests that are due.  Returns the milliseconds until the next is, or -1. */
static int wake_requests(struct store *store)
{
	const struct request *next;

	while ((next = g_queue_peek_head(&store->delayed)) &&
	       next->due_us <= g_get_monotonic_time())
		g_queue_push_tail(&store->requests, g_queue_pop_head(&store->delayed));
	return next ? MAX(next->due_us - g_get_monotonic_time(), 0) / 1000 + 1 : -1;
}

static void follow(struct store *store, struct xs_handle *handle)
{
	struct pollfd fds[] = { { .fd = store->wake_fd, .events = POLLIN },
				{ .fd = xs_fileno(handle), .events = POLLIN } };

	while (!store->is_closing) {
		int timeout_ms = wake_requests(store);
		g_autofree struct request *request = g_queue_pop_head(&store->requests);
		g_autofree char **event = request ? NULL : xs_check_watch(handle);
		const char *token = event ? event[XS_WATCH_TOKEN] : NULL;

		if (request) {
			serve_request(store, handle, *request);
		} else if (token && *token == DEVICES_TOKEN) {
			note_devices_event(store, handle, g_ascii_strtoull(token + 1, NULL, 10));
		} else if (token) {
			read_name(store, handle, g_ascii_strtoull(token, NULL, 10));
		} else {
			g_mutex_unlock(&store->lock);
			if (poll(fds, G_N_ELEMENTS(fds), timeout_ms) > 0 && fds[0].revents)
				eventfd_read(store->wake_fd, &(eventfd_t){ 0 });
			g_mutex_lock(&store->lock);
		}
	}
}

static void *run(void *data)
{
	struct store *store = data;
	struct xs_handle *handle = xs_open(0);
	int failure = handle ? 0 : errno;
	unsigned int size;
	g_autofree char *domid = handle ? xs_read(handle, XBT_NULL, "domid", &size) : NULL;

	end_call(store);
	store->is_open = true;
	store->failure = failure;
	store->own_domid = domid ? g_ascii_strtoull(domid, NULL, 10) : 0;
	g_cond_signal(&store->opened);
	if (handle)
		follow(store, handle);
	g_mutex_unlock(&store->lock);

	xs_close(handle);
	g_atomic_rc_box_release_full(store, clear_store);
	return NULL;
}

struct store *store_open(GError **error)
{
	struct store *store = g_atomic_rc_box_new0(struct store);
	int64_t deadline_us = (store->call_began_us = g_get_monotonic_time()) + SILENCE_US;
	int failure;

	store->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	store->changed_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	store->followed = g_hash_table_new(NULL, NULL);
	store->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	store->devices = g_hash_table_new_full(NULL, NULL, NULL, destroy_followed_devices);
	g_mutex_init(&store->lock);
	g_cond_init(&store->opened);
	g_thread_unref(g_thread_new("xenstore", run, g_atomic_rc_box_acquire(store)));

	g_mutex_lock(&store->lock);
	while (!store->is_open && g_cond_wait_until(&store->opened, &store->lock, deadline_us))
		continue;
	failure = store->failure;
	g_mutex_unlock(&store->lock);
	if (!failure)
		return store;
	store_close(store);
	return fail_null(error, "cannot reach xenstore: %s; start xenstored", g_strerror(failure));
}

void store_close(struct store *store)
{
	g_mutex_lock(&store->lock);
	store->is_closing = true;
	g_mutex_unlock(&store->lock);
	eventfd_write(store->wake_fd, 1);
	g_atomic_rc_box_release_full(store, clear_store);
}

uint32_t store_own_domid(struct store *store)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);

	return store->own_domid;
}

static void add_request(struct store *store, struct request request)
{
	g_queue_push_tail(&store->requests, g_memdup2(&request, sizeof(request)));
	eventfd_write(store->wake_fd, 1);
}

bool store_find_name(struct store *store, uint32_t domid, char **name_ret)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
	void *key = GUINT_TO_POINTER(domid);

	if (g_hash_table_add(store->followed, key))
		add_request(store, (struct request){ domid, FOLLOW_NAME, 0 });
	*name_ret = g_strdup(g_hash_table_lookup(store->names, key));
	return g_hash_table_contains(store->names, key);
}

struct devices *store_find_devices(struct store *store, uint32_t domid)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
	const struct followed_devices *followed = find_followed(store, domid);

	if (followed)
		return devices_ref(followed->devices);
	g_hash_table_insert(store->devices, GUINT_TO_POINTER(domid),
			    g_new0(struct followed_devices, 1));
	add_request(store, (struct request){ domid, FOLLOW_DEVICES, 0 });
	return NULL;
}

void store_forget(struct store *store, uint32_t domid)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);

	g_hash_table_remove(store->devices, GUINT_TO_POINTER(domid));
	g_hash_table_remove(store->names, GUINT_TO_POINTER(domid));
	if (g_hash_table_remove(store->followed, GUINT_TO_POINTER(domid)))
		add_request(store, (struct request){ domid, FORGET, 0 });
}

int store_fd(const struct store *store)
{
	return store->changed_fd;
}

bool store_is_silent(struct store *store)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);

	return store->call_began_us && g_get_monotonic_time() >= store->call_began_us + SILENCE_US;
}
