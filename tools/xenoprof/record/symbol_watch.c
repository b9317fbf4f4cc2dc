// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/symbol_watch.h"

#include "observe/tracker.h"
#include "record/host_observers.h"

#define INTERVAL_US (G_USEC_PER_SEC / 2)

struct watched {
	struct tracker *tracker;
	struct kernel_code *code;
};

struct symbol_watch {
	struct tracker_context context; /* The thread's, once it runs. */
	GQueue known_kernels; /* Likewise. */
	struct host *host;
	uint64_t epoch_ns;
	GThread *thread;

	GMutex lock; /* Protects all below. */
	GCond wake;
	GPtrArray *trackers; /* Only the thread removes any, or looks inside them. */
	GHashTable *gone; /* Keys. */
	uint64_t requested, done;
	bool stopping;
};

static void destroy_watched(void *data)
{
	struct watched *watched = data;

	tracker_destroy(watched->tracker);
	kernel_code_unref(watched->code);
	g_free(watched);
}

static uint64_t read_clock(const struct tracker_context *context)
{
	const struct symbol_watch *watch = (const struct symbol_watch *)context;
	struct xenoprof2_info info;

	profiler_get_info(watch->host, &info, NULL);
	return watch->epoch_ns ? MAX(info.now, watch->epoch_ns) - watch->epoch_ns : 0;
}

static void add_code(void *code, const struct image *image)
{
	kernel_code_add(code, image);
}

struct symbol_watch *symbol_watch_create(struct host *host, struct sink *sink,
					 const struct symbol_choices *choices, bool wants_rules)
{
	struct symbol_watch *watch = g_new0(struct symbol_watch, 1);
	g_autoptr(Domain) xen = domain_create(XEN_KEY, UNKNOWN_ID, "Xen");

	watch->host = host;
	watch->context.read_clock = read_clock;
	watch->context.on_image = wants_rules ? add_code : NULL;
	watch->context.stream = stream_create(sink);
	watch->context.choices = choices;
	g_mutex_init(&watch->lock);
	g_cond_init(&watch->wake);
	watch->trackers = g_ptr_array_new_with_free_func(destroy_watched);
	watch->gone = g_hash_table_new(NULL, NULL);
	symbol_watch_add(watch, xen, choices->xen, NULL);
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
	known_kernels_clear(&watch->known_kernels);
	g_cond_clear(&watch->wake);
	g_mutex_clear(&watch->lock);
	stream_destroy(watch->context.stream);
	g_free(watch);
}

static struct observer choose_observer(struct symbol_watch *watch, const struct domain *domain)
{
	struct observer observer = { .ops = &guest_observer,
				     .host = watch->host,
				     .known_kernels = &watch->known_kernels,
				     .domid = domain->domid,
				     .is_pv = domain->type == DOMAIN_PV,
				     .peek = peek_at_entry };

	if (domain->key == XEN_KEY)
		observer.ops = &xen_observer;
	else if (domain->domid == host_own_domid(watch->host))
		observer.ops = &own_kernel_observer;
	else if (watch->context.choices->no_guest_memory)
		observer.ops = &discreet_guest_observer;
	return observer;
}

void symbol_watch_add(struct symbol_watch *watch, const struct domain *domain,
		      const struct symbol_file *file, struct kernel_code *code)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
	struct watched *watched = g_new(struct watched, 1);

	watched->code = code ? kernel_code_ref(code) : kernel_code_create();
	watched->tracker = tracker_create(&watch->context, domain, file,
					  choose_observer(watch, domain), watched->code);
	g_ptr_array_add(watch->trackers, watched);
}

void symbol_watch_remove(struct symbol_watch *watch, uint32_t key)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);

	g_hash_table_add(watch->gone, GUINT_TO_POINTER(key));
}

bool symbol_watch_check_files(struct symbol_watch *watch, GError **error)
{
	for (size_t i = 0; i < watch->trackers->len; i++)
		if (!tracker_check_file(((struct watched *)watch->trackers->pdata[i])->tracker,
					error))
			return false;
	return true;
}

static void look_at(struct symbol_watch *watch, const struct watched *watched, bool is_urgent)
{
	struct tracker *tracker = watched->tracker;

	/* Any sample's callers can be in a module. */
	if (kernel_code_take_stray(watched->code) || watch->context.on_image)
		tracker_expect_modules(tracker);
	tracker_look(tracker, is_urgent);
	stream_flush(watch->context.stream);
	kernel_code_set_state(watched->code,
			      (struct kernel_state){ tracker_seen_ns(tracker),
						     tracker_lacks_symbols(tracker),
						     tracker_facts(tracker)->text_start,
						     tracker_facts(tracker)->text_end });
}

/* The lock is held, except while a domain is being looked at. */
static void look_at_all(struct symbol_watch *watch, bool guests, bool is_urgent)
{
	for (size_t i = 0; i < watch->trackers->len; i++) {
		const struct watched *watched = watch->trackers->pdata[i];
		struct tracker *tracker = watched->tracker;

		if (g_hash_table_remove(watch->gone, GUINT_TO_POINTER(tracker_key(tracker)))) {
			g_ptr_array_remove_index(watch->trackers, i--);
		} else if (tracker_is_guest(tracker) == guests) {
			watch->context.crowding = watch->trackers->len;
			g_mutex_unlock(&watch->lock);
			look_at(watch, watched, is_urgent);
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
	watch->epoch_ns = epoch_ns;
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
