// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/symbol_watch.h"

#include "record/tracker.h"

#define INTERVAL_US (G_USEC_PER_SEC / 2)

struct symbol_watch {
	struct tracker_context context; /* The thread's, once it runs. */
	GThread *thread;

	GMutex lock; /* Protects all below. */
	GCond wake;
	GPtrArray *trackers; /* Only the thread removes any, or looks inside them. */
	GHashTable *gone; /* Keys. */
	uint64_t requested, done;
	bool stopping;
};

static void destroy_tracker(void *tracker)
{
	tracker_destroy(tracker);
}

struct symbol_watch *symbol_watch_create(struct host *host, struct writer *writer,
					 const struct symbol_choices *choices)
{
	struct symbol_watch *watch = g_new0(struct symbol_watch, 1);
	g_autoptr(Domain) xen = domain_create(XEN_KEY, UNKNOWN_ID, "Xen");

	watch->context.host = host;
	watch->context.stream = stream_create(writer_sink(writer));
	watch->context.choices = choices;
	g_mutex_init(&watch->lock);
	g_cond_init(&watch->wake);
	watch->trackers = g_ptr_array_new_with_free_func(destroy_tracker);
	watch->gone = g_hash_table_new(NULL, NULL);
	symbol_watch_add(watch, xen, choices->xen);
	return watch;
}

void symbol_watch_destroy(struct symbol_watch *watch)
{
	if (!watch)
		return;
	if (watch->thread) {
		g_mutex_lock(&watch->lock);
		watch->stopping = true;
		g_mutex_unlock(&watch->lock);
		symbol_watch_request(watch);
		g_thread_join(watch->thread);
	}
	g_hash_table_unref(watch->gone);
	g_ptr_array_unref(watch->trackers);
	g_cond_clear(&watch->wake);
	g_mutex_clear(&watch->lock);
	stream_destroy(watch->context.stream);
	g_free(watch);
}

void symbol_watch_add(struct symbol_watch *watch, const struct domain *domain,
		      const struct symbol_file *file)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);

	g_ptr_array_add(watch->trackers, tracker_create(&watch->context, domain, file));
}

void symbol_watch_remove(struct symbol_watch *watch, uint32_t key)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);

	g_hash_table_add(watch->gone, GUINT_TO_POINTER(key));
}

bool symbol_watch_check_files(struct symbol_watch *watch, GError **error)
{
	for (size_t i = 0; i < watch->trackers->len; i++)
		if (!tracker_check_file(watch->trackers->pdata[i], error))
			return false;
	return true;
}

/* The lock is held, except while a domain is being looked at. */
static void look_at_all(struct symbol_watch *watch, bool guests, bool is_urgent)
{
	for (size_t i = 0; i < watch->trackers->len; i++) {
		struct tracker *tracker = watch->trackers->pdata[i];

		if (g_hash_table_remove(watch->gone, GUINT_TO_POINTER(tracker_key(tracker)))) {
			g_ptr_array_remove_index(watch->trackers, i--);
		} else if (tracker_is_guest(tracker) == guests) {
			watch->context.crowding = watch->trackers->len;
			g_mutex_unlock(&watch->lock);
			tracker_look(tracker, is_urgent);
			stream_flush(watch->context.stream);
			g_mutex_lock(&watch->lock);
		}
	}
}

static void *run(void *data)
{
	struct symbol_watch *watch = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);

	for (;;) {
		uint64_t request = watch->requested;
		bool is_last = watch->stopping, is_urgent = is_last || request != watch->done;

		look_at_all(watch, true, is_urgent);
		look_at_all(watch, false, is_urgent);
		watch->done = request;
		if (is_last)
			return NULL;
		if (watch->requested == request)
			g_cond_wait_until(&watch->wake, &watch->lock,
					  g_get_monotonic_time() + INTERVAL_US);
	}
}

void symbol_watch_run(struct symbol_watch *watch, uint64_t epoch_ns)
{
	watch->context.epoch_ns = epoch_ns;
	watch->thread = g_thread_new("symbols", run, watch);
}

uint64_t symbol_watch_request(struct symbol_watch *watch)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);

	g_cond_signal(&watch->wake);
	return ++watch->requested;
}

bool symbol_watch_is_done(struct symbol_watch *watch, uint64_t request)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);

	return watch->done >= request;
}
