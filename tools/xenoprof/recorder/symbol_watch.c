// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/symbol_watch.h"

#include <sys/eventfd.h>
#include <sys/resource.h>

#include "observe/tracker.h"
#include "util/file.h"
#include "util/pace.h"

#define MIN_SCAN_DELAY_US (G_USEC_PER_SEC / 2)
#define MAX_SCAN_DELAY_US (60 * G_USEC_PER_SEC)

/*
 * The interval between scans while no sample is outside the kernel's text.  Such a scan only
 * notices unloaded modules, and a change of kernel.
 */
#define QUIET_US (10 * G_USEC_PER_SEC)

/* Draining and writing go first. */
#define NICENESS 5

#define FEW_DOMAINS 4 /* With more domains, the delays between scans grow in proportion. */

struct symbol_watch {
	struct platform *platform;
	struct symbol_choices *no_choices;
	GPtrArray *followers;
	GAsyncQueue *jobs, *updates;
	int notify_fd;
	int64_t clock_offset_ns; /* From the monotonic clock to the samples'.  Atomic. */
	struct pacer pacer;
	GThread *thread;

	/* Only the thread uses these. */
	struct kernel_cache *cache;
	GQueue known_kernels;
};

struct follower {
	struct watched watched;
	struct symbol_watch *watch;
	uint32_t key;
	struct symbol_settings settings;
	unsigned int users;
	bool is_guest, is_gone, is_being_scanned, is_unsettled, is_urgent, renews_allowance;
	int64_t last_scan_us, next_scan_us;
	struct tracker *tracker; /* Only the thread uses it. */
};

struct job {
	enum { JOB_SCAN, JOB_RENEW_AND_SCAN, JOB_DROP, JOB_FORGET_RULES, JOB_SWEEP, JOB_END } kind;
	struct follower *follower;
	GHashTable *names;
};

struct update {
	enum { UPDATE_FACTS, UPDATE_NOTE, UPDATE_IMAGE, UPDATE_IMAGE_GONE, UPDATE_SCAN } kind;
	struct follower *follower;
	struct kernel_facts facts;
	char *text;
	struct image *image;
	uint64_t time_ns;
	struct kernel_scan scan;
};

static void post(void *follower, struct update update)
{
	update.follower = follower;
	g_async_queue_push(update.follower->watch->updates, g_memdup2(&update, sizeof(update)));
}

static uint64_t read_clock(void *owner)
{
	const struct follower *follower = owner;

	return g_get_monotonic_time() * 1000 +
	       __atomic_load_n(&follower->watch->clock_offset_ns, __ATOMIC_RELAXED);
}

static void post_facts(void *follower, const struct kernel_facts *facts)
{
	struct update update = { .kind = UPDATE_FACTS };

	kernel_facts_copy(&update.facts, facts);
	post(follower, update);
}

static void post_image(void *follower, struct image *image)
{
	post(follower, (struct update){ UPDATE_IMAGE, .image = image_ref(image) });
}

static void post_image_gone(void *follower, struct image *image, uint64_t time_ns)
{
	post(follower,
	     (struct update){ UPDATE_IMAGE_GONE, .image = image_ref(image), .time_ns = time_ns });
}

static void post_note(void *follower, const char *note)
{
	post(follower, (struct update){ UPDATE_NOTE, .text = g_strdup(note) });
}

static void scan(struct symbol_watch *watch, struct follower *follower)
{
	g_autoptr(GError) mismatch = NULL;
	struct update update = { UPDATE_SCAN, .scan = tracker_scan(follower->tracker, &mismatch) };

	update.text = mismatch ? g_strdup(mismatch->message) : NULL;
	post(follower, update);
	eventfd_write(watch->notify_fd, 1);
	pace();
}

static void destroy_follower(struct follower *follower)
{
	tracker_destroy(follower->tracker);
	symbol_choices_unref(follower->settings.choices);
	g_free(follower);
}

static void *run(void *data)
{
	struct symbol_watch *watch = data;

	setpriority(PRIO_PROCESS, gettid(), NICENESS);
	pacer_adopt_thread(&watch->pacer);
	for (;;) {
		g_autofree struct job *job = g_async_queue_pop(watch->jobs);

		if (job->kind == JOB_END)
			return NULL;
		if (job->kind == JOB_RENEW_AND_SCAN)
			tracker_renew_allowance(job->follower->tracker);

		if (job->kind == JOB_DROP)
			destroy_follower(job->follower);
		else if (job->follower)
			scan(watch, job->follower);
		else if (watch->cache && job->kind == JOB_SWEEP)
			kernel_cache_sweep(watch->cache, job->names);
		else if (watch->cache)
			kernel_cache_forget_rules(watch->cache);
		g_clear_pointer(&job->names, g_hash_table_unref);
	}
}

static void submit(struct symbol_watch *watch, struct job job)
{
	g_async_queue_push(watch->jobs, g_memdup2(&job, sizeof(job)));
}

struct symbol_watch *symbol_watch_create(struct platform *platform)
{
	struct symbol_watch *watch = g_new0(struct symbol_watch, 1);

	watch->platform = platform;
	watch->no_choices = symbol_choices_create(finder_create(NULL, false));
	watch->followers = g_ptr_array_new();
	watch->jobs = g_async_queue_new();
	watch->updates = g_async_queue_new();
	watch->notify_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	watch->cache = platform->cache_dir ? kernel_cache_create(platform->cache_dir) : NULL;
	watch->thread = g_thread_new("symbols", run, watch);
	return watch;
}

static bool are_same_settings(const struct symbol_settings *a, const struct symbol_settings *b)
{
	return a->choices == b->choices && a->file == b->file &&
	       a->may_read_memory == b->may_read_memory && a->with_rules == b->with_rules;
}

static struct follower *add_follower(struct symbol_watch *watch, const struct domain *domain,
				     struct symbol_settings settings)
{
	static const struct tracker_listener listener = { read_clock, post_facts, post_image,
							  post_image_gone, post_note };
	struct follower *follower = g_new0(struct follower, 1);
	struct tracker_options options = {
		.listener = &listener,
		.owner = follower,
		.observer = watch->platform->choose_observer(watch->platform, domain,
							     settings.may_read_memory),
		.choices = symbol_choices_ref(settings.choices),
		.file = settings.file,
		.cache = watch->cache,
	};

	options.observer.known_kernels = &watch->known_kernels;
	options.observer.wants_rules = settings.with_rules;
	kernel_init(&follower->watched.kernel);
	follower->watch = watch;
	follower->key = domain->key;
	follower->settings = settings;
	follower->is_guest = options.observer.ops->is_guest;
	follower->is_unsettled = true;
	follower->tracker = tracker_create(domain, &options);
	g_ptr_array_add(watch->followers, follower);
	return follower;
}

struct watched *symbol_watch_follow(struct symbol_watch *watch, const struct domain *domain,
				    struct symbol_settings settings)
{
	struct follower *found = NULL;

	settings.choices = settings.choices ?: watch->no_choices;
	for (size_t i = 0; !found && i < watch->followers->len; i++) {
		struct follower *follower = watch->followers->pdata[i];

		if (follower->key == domain->key &&
		    are_same_settings(&follower->settings, &settings))
			found = follower;
	}
	found = found ?: add_follower(watch, domain, settings);
	found->users++;
	return &found->watched;
}

/* Waits until no scan of the follower is under way, so that no update for it can still arrive. */
static void remove_if_unused(struct symbol_watch *watch, struct follower *follower)
{
	bool had_rules = follower->settings.with_rules;

	if (follower->users || follower->is_being_scanned)
		return;
	g_ptr_array_remove(watch->followers, follower);
	kernel_deinit(&follower->watched.kernel);
	g_free(follower->watched.mismatch);
	submit(watch, (struct job){ JOB_DROP, .follower = follower });

	for (size_t i = 0; had_rules && i < watch->followers->len; i++)
		had_rules = !((struct follower *)watch->followers->pdata[i])->settings.with_rules;
	if (had_rules)
		submit(watch, (struct job){ .kind = JOB_FORGET_RULES });
}

void symbol_watch_drop(struct symbol_watch *watch, struct watched *watched)
{
	struct follower *follower = (struct follower *)watched;

	follower->users--;
	remove_if_unused(watch, follower);
}

void symbol_watch_end(struct symbol_watch *watch, uint32_t key)
{
	for (size_t i = 0; i < watch->followers->len; i++) {
		struct follower *follower = watch->followers->pdata[i];

		follower->is_gone |= follower->key == key;
	}
}

int symbol_watch_fd(const struct symbol_watch *watch)
{
	return watch->notify_fd;
}

static void end_scan(struct symbol_watch *watch, struct follower *follower, struct update *update)
{
	int64_t delay_us = update->scan.delay_us * MAX(watch->followers->len / FEW_DOMAINS, 1);

	if (!follower->watched.scanned_ns)
		follower->watched.mismatch = g_steal_pointer(&update->text);
	follower->watched.scanned_ns = update->scan.began_ns + 1;
	follower->watched.lacks_symbols = update->scan.lacks_symbols;
	follower->watched.landmarks = update->scan.landmarks;
	follower->is_unsettled = update->scan.is_unsettled;
	follower->is_being_scanned = follower->is_urgent = false;
	follower->next_scan_us =
		follower->last_scan_us + CLAMP(delay_us, MIN_SCAN_DELAY_US, MAX_SCAN_DELAY_US);
	remove_if_unused(watch, follower);
}

static void apply_update(struct symbol_watch *watch, struct update *update)
{
	struct kernel *kernel = &update->follower->watched.kernel;

	if (update->kind == UPDATE_FACTS)
		kernel_set_facts(kernel, &update->facts);
	else if (update->kind == UPDATE_NOTE)
		kernel_set_note(kernel, update->text);
	else if (update->kind == UPDATE_IMAGE)
		kernel_add_image(kernel, update->image);
	else if (update->kind == UPDATE_IMAGE_GONE)
		kernel_end_image(kernel, update->image, update->time_ns);
	else
		end_scan(watch, update->follower, update);
	kernel_facts_clear(&update->facts);
	image_unref(update->image);
	g_free(update->text);
	g_free(update);
}

static bool is_due(const struct follower *follower, int64_t now_us)
{
	const struct watched *watched = &follower->watched;

	if (follower->is_being_scanned || follower->is_gone)
		return false;
	return follower->is_urgent ||
	       (now_us >= follower->next_scan_us &&
		(follower->is_unsettled || watched->has_sample_outside_text ||
		 (watched->has_samples && now_us >= follower->last_scan_us + QUIET_US)));
}

static void start_scans(struct symbol_watch *watch, bool of_guests, int64_t now_us)
{
	for (size_t i = 0; i < watch->followers->len; i++) {
		struct follower *follower = watch->followers->pdata[i];

		if (follower->is_guest != of_guests || !is_due(follower, now_us))
			continue;
		submit(watch,
		       (struct job){ follower->renews_allowance ? JOB_RENEW_AND_SCAN : JOB_SCAN,
				     .follower = follower });
		follower->watched.has_samples = follower->watched.has_sample_outside_text = false;
		follower->renews_allowance = false;
		follower->is_being_scanned = true;
		follower->last_scan_us = now_us;
	}
}

void symbol_watch_apply_updates(struct symbol_watch *watch)
{
	for (struct update *update; (update = g_async_queue_try_pop(watch->updates));)
		apply_update(watch, update);
}

void symbol_watch_start_scans(struct symbol_watch *watch, uint64_t now_ns)
{
	int64_t now_us = g_get_monotonic_time();
	bool is_urgent = false;

	__atomic_store_n(&watch->clock_offset_ns, now_ns - now_us * 1000, __ATOMIC_RELAXED);

	/* Guests go first, since a guest may be gone at any time, unlike Xen and dom0. */
	start_scans(watch, true, now_us);
	start_scans(watch, false, now_us);

	for (size_t i = 0; i < watch->followers->len; i++)
		is_urgent |= ((struct follower *)watch->followers->pdata[i])->is_urgent;
	pacer_set_urgent(&watch->pacer, is_urgent);
}

bool watched_catch_up(struct watched *watched, uint64_t time_ns)
{
	struct follower *follower = (struct follower *)watched;

	if (watched->scanned_ns > time_ns ||
	    (!follower->is_being_scanned &&
	     (follower->is_gone || (watched->scanned_ns && !watched->has_samples))))
		return true;
	follower->is_urgent = true;
	return false;
}

void watched_renew_allowance(struct watched *watched)
{
	((struct follower *)watched)->renews_allowance = true;
}

void symbol_watch_sweep(struct symbol_watch *watch, const GPtrArray *domains)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	g_hash_table_add(names, kernel_cache_name(&(struct domain){ .domid = UNKNOWN_ID }));
	for (size_t i = 0; i < domains->len; i++)
		g_hash_table_add(names, kernel_cache_name(domains->pdata[i]));
	submit(watch, (struct job){ JOB_SWEEP, .names = names });
}

/* All users must have called symbol_watch_drop(). */
void symbol_watch_destroy(struct symbol_watch *watch)
{
	pacer_set_urgent(&watch->pacer, true);
	while (watch->followers->len)
		apply_update(watch, g_async_queue_pop(watch->updates));
	submit(watch, (struct job){ .kind = JOB_END });
	g_thread_join(watch->thread);

	known_kernels_clear(&watch->known_kernels);
	g_clear_pointer(&watch->cache, kernel_cache_destroy);
	close_fd(&watch->notify_fd);
	g_async_queue_unref(watch->updates);
	g_async_queue_unref(watch->jobs);
	g_ptr_array_unref(watch->followers);
	symbol_choices_unref(watch->no_choices);
	g_free(watch);
}
