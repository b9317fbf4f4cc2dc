// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/symbol_watch.h"

#include <sys/eventfd.h>
#include <sys/resource.h>

#include "observe/tracker.h"
#include "util/file.h"
#include "util/pace.h"

#define MIN_REST_US (G_USEC_PER_SEC / 2)
#define MAX_REST_US (60 * G_USEC_PER_SEC)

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
	GAsyncQueue *jobs, *news;
	int news_fd;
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
	struct symbol_wish wish;
	unsigned int users;
	bool is_guest, is_gone, is_being_seen, is_unsettled, is_urgent, renews_allowance;
	int64_t last_look_us, next_look_us;
	struct tracker *tracker; /* Only the thread uses it. */
};

struct job {
	enum { JOB_LOOK, JOB_RENEW_AND_LOOK, JOB_DROP, JOB_FORGET_RULES, JOB_SWEEP, JOB_END } kind;
	struct follower *follower;
	GHashTable *names;
};

struct news {
	enum { NEWS_FACTS, NEWS_NOTE, NEWS_IMAGE, NEWS_IMAGE_GONE, NEWS_LOOK } kind;
	struct follower *follower;
	struct kernel_facts facts;
	char *text;
	struct image *image;
	uint64_t time_ns;
	struct look look;
};

static void tell(void *follower, struct news news)
{
	news.follower = follower;
	g_async_queue_push(news.follower->watch->news, g_memdup2(&news, sizeof(news)));
}

static uint64_t read_clock(void *owner)
{
	const struct follower *follower = owner;

	return g_get_monotonic_time() * 1000 +
	       __atomic_load_n(&follower->watch->clock_offset_ns, __ATOMIC_RELAXED);
}

static void tell_facts(void *follower, const struct kernel_facts *facts)
{
	struct news news = { .kind = NEWS_FACTS };

	kernel_facts_copy(&news.facts, facts);
	tell(follower, news);
}

static void tell_image(void *follower, struct image *image)
{
	tell(follower, (struct news){ NEWS_IMAGE, .image = image_ref(image) });
}

static void tell_image_gone(void *follower, struct image *image, uint64_t time_ns)
{
	tell(follower,
	     (struct news){ NEWS_IMAGE_GONE, .image = image_ref(image), .time_ns = time_ns });
}

static void tell_note(void *follower, const char *note)
{
	tell(follower, (struct news){ NEWS_NOTE, .text = g_strdup(note) });
}

static void look(struct symbol_watch *watch, struct follower *follower)
{
	g_autoptr(GError) misfit = NULL;
	struct news news = { NEWS_LOOK, .look = tracker_look(follower->tracker, &misfit) };

	news.text = misfit ? g_strdup(misfit->message) : NULL;
	tell(follower, news);
	eventfd_write(watch->news_fd, 1);
	pace();
}

static void destroy_follower(struct follower *follower)
{
	tracker_destroy(follower->tracker);
	symbol_choices_unref(follower->wish.choices);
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
		if (job->kind == JOB_RENEW_AND_LOOK)
			tracker_renew_allowance(job->follower->tracker);

		if (job->kind == JOB_DROP)
			destroy_follower(job->follower);
		else if (job->follower)
			look(watch, job->follower);
		else if (watch->cache && job->kind == JOB_SWEEP)
			kernel_cache_sweep(watch->cache, job->names);
		else if (watch->cache)
			kernel_cache_forget_rules(watch->cache);
		g_clear_pointer(&job->names, g_hash_table_unref);
	}
}

static void give(struct symbol_watch *watch, struct job job)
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
	watch->news = g_async_queue_new();
	watch->news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	watch->cache = platform->cache_dir ? kernel_cache_create(platform->cache_dir) : NULL;
	watch->thread = g_thread_new("symbols", run, watch);
	return watch;
}

static bool is_same_wish(const struct symbol_wish *a, const struct symbol_wish *b)
{
	return a->choices == b->choices && a->file == b->file &&
	       a->may_read_memory == b->may_read_memory && a->with_rules == b->with_rules;
}

static struct follower *add_follower(struct symbol_watch *watch, const struct domain *domain,
				     struct symbol_wish wish)
{
	static const struct tracker_listener listener = { read_clock, tell_facts, tell_image,
							  tell_image_gone, tell_note };
	struct follower *follower = g_new0(struct follower, 1);
	struct tracker_options options = {
		.listener = &listener,
		.owner = follower,
		.observer = watch->platform->choose_observer(watch->platform, domain,
							     wish.may_read_memory),
		.choices = symbol_choices_ref(wish.choices),
		.file = wish.file,
		.cache = watch->cache,
	};

	options.observer.known_kernels = &watch->known_kernels;
	options.observer.wants_rules = wish.with_rules;
	kernel_init(&follower->watched.kernel);
	follower->watch = watch;
	follower->key = domain->key;
	follower->wish = wish;
	follower->is_guest = options.observer.ops->is_guest;
	follower->is_unsettled = true;
	follower->tracker = tracker_create(domain, &options);
	g_ptr_array_add(watch->followers, follower);
	return follower;
}

struct watched *symbol_watch_follow(struct symbol_watch *watch, const struct domain *domain,
				    struct symbol_wish wish)
{
	struct follower *found = NULL;

	wish.choices = wish.choices ?: watch->no_choices;
	for (size_t i = 0; !found && i < watch->followers->len; i++) {
		struct follower *follower = watch->followers->pdata[i];

		if (follower->key == domain->key && is_same_wish(&follower->wish, &wish))
			found = follower;
	}
	found = found ?: add_follower(watch, domain, wish);
	found->users++;
	return &found->watched;
}

/* Waits until no scan of the follower is under way, so that no update for it can still arrive. */
static void remove_if_unused(struct symbol_watch *watch, struct follower *follower)
{
	bool had_rules = follower->wish.with_rules;

	if (follower->users || follower->is_being_seen)
		return;
	g_ptr_array_remove(watch->followers, follower);
	kernel_deinit(&follower->watched.kernel);
	g_free(follower->watched.misfit);
	give(watch, (struct job){ JOB_DROP, .follower = follower });

	for (size_t i = 0; had_rules && i < watch->followers->len; i++)
		had_rules = !((struct follower *)watch->followers->pdata[i])->wish.with_rules;
	if (had_rules)
		give(watch, (struct job){ .kind = JOB_FORGET_RULES });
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
	return watch->news_fd;
}

static void end_look(struct symbol_watch *watch, struct follower *follower, struct news *news)
{
	int64_t rest_us = news->look.rest_us * MAX(watch->followers->len / FEW_DOMAINS, 1);

	if (!follower->watched.seen_ns)
		follower->watched.misfit = g_steal_pointer(&news->text);
	follower->watched.seen_ns = news->look.began_ns + 1;
	follower->watched.lacks_symbols = news->look.lacks_symbols;
	follower->watched.landmarks = news->look.landmarks;
	follower->is_unsettled = news->look.is_unsettled;
	follower->is_being_seen = follower->is_urgent = false;
	follower->next_look_us = follower->last_look_us + CLAMP(rest_us, MIN_REST_US, MAX_REST_US);
	remove_if_unused(watch, follower);
}

static void take_news(struct symbol_watch *watch, struct news *news)
{
	struct kernel *kernel = &news->follower->watched.kernel;

	if (news->kind == NEWS_FACTS)
		kernel_set_facts(kernel, &news->facts);
	else if (news->kind == NEWS_NOTE)
		kernel_set_note(kernel, news->text);
	else if (news->kind == NEWS_IMAGE)
		kernel_add_image(kernel, news->image);
	else if (news->kind == NEWS_IMAGE_GONE)
		kernel_end_image(kernel, news->image, news->time_ns);
	else
		end_look(watch, news->follower, news);
	kernel_facts_clear(&news->facts);
	image_unref(news->image);
	g_free(news->text);
	g_free(news);
}

static bool is_due(const struct follower *follower, int64_t now_us)
{
	const struct watched *watched = &follower->watched;

	if (follower->is_being_seen || follower->is_gone)
		return false;
	return follower->is_urgent ||
	       (now_us >= follower->next_look_us &&
		(follower->is_unsettled || watched->has_stray ||
		 (watched->has_samples && now_us >= follower->last_look_us + QUIET_US)));
}

static void start_looks(struct symbol_watch *watch, bool of_guests, int64_t now_us)
{
	for (size_t i = 0; i < watch->followers->len; i++) {
		struct follower *follower = watch->followers->pdata[i];

		if (follower->is_guest != of_guests || !is_due(follower, now_us))
			continue;
		give(watch,
		     (struct job){ follower->renews_allowance ? JOB_RENEW_AND_LOOK : JOB_LOOK,
				   .follower = follower });
		follower->watched.has_samples = follower->watched.has_stray = false;
		follower->renews_allowance = false;
		follower->is_being_seen = true;
		follower->last_look_us = now_us;
	}
}

void symbol_watch_take_news(struct symbol_watch *watch)
{
	for (struct news *news; (news = g_async_queue_try_pop(watch->news));)
		take_news(watch, news);
}

void symbol_watch_start_looks(struct symbol_watch *watch, uint64_t now_ns)
{
	int64_t now_us = g_get_monotonic_time();
	bool is_urgent = false;

	__atomic_store_n(&watch->clock_offset_ns, now_ns - now_us * 1000, __ATOMIC_RELAXED);

	/* Guests go first, since a guest may be gone at any time, unlike Xen and dom0. */
	start_looks(watch, true, now_us);
	start_looks(watch, false, now_us);

	for (size_t i = 0; i < watch->followers->len; i++)
		is_urgent |= ((struct follower *)watch->followers->pdata[i])->is_urgent;
	pacer_set_urgent(&watch->pacer, is_urgent);
}

bool watched_catch_up(struct watched *watched, uint64_t time_ns)
{
	struct follower *follower = (struct follower *)watched;

	if (watched->seen_ns > time_ns ||
	    (!follower->is_being_seen &&
	     (follower->is_gone || (watched->seen_ns && !watched->has_samples))))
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
	give(watch, (struct job){ JOB_SWEEP, .names = names });
}

/* All users must have called symbol_watch_drop(). */
void symbol_watch_destroy(struct symbol_watch *watch)
{
	pacer_set_urgent(&watch->pacer, true);
	while (watch->followers->len)
		take_news(watch, g_async_queue_pop(watch->news));
	give(watch, (struct job){ .kind = JOB_END });
	g_thread_join(watch->thread);

	known_kernels_clear(&watch->known_kernels);
	g_clear_pointer(&watch->cache, kernel_cache_destroy);
	close_fd(&watch->news_fd);
	g_async_queue_unref(watch->news);
	g_async_queue_unref(watch->jobs);
	g_ptr_array_unref(watch->followers);
	symbol_choices_unref(watch->no_choices);
	g_free(watch);
}
