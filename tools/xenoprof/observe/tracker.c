// SPDX-License-Identifier: GPL-2.0-or-later
#include "observe/tracker.h"

#include "observe/kcore.h"
#include "unwind/orc.h"
#include "unwind/rules.h"

/* A look that failed or found nothing new may take this small a share of the time. */
#define PATIENCE 20
#define FEW_DOMAINS 4 /* More than these share their shares. */
#define MAX_WAIT_US (60 * G_USEC_PER_SEC)
#define QUIET_WAIT_US (10 * G_USEC_PER_SEC)

/* One failure can be bad luck: the guest does not stand still while it is read. */
#define FAILURES_BELIEVED 2

#define MAX_DOMAIN_IMAGES 16384

struct tracker {
	struct tracker_context *context;
	struct observer observer;
	void *owner;
	uint32_t key;
	char *name;
	const struct symbol_file *file;
	int64_t last_look_us, next_look_us;
	bool expects_modules;
	uint64_t seen_ns;

	struct kernel_facts facts;
	bool is_identified;
	uint64_t attempts; /* At the present kernel. */
	uint64_t kernel_since_ns;
	uint64_t main_id; /* Of the main image, or 0. */
	char *note;

	GHashTable *modules; /* By identity: the ids of its images. */
	uint64_t modules_seen_ns;
	unsigned int failures;

	/* A guest must not fill the session. */
	size_t bytes_put, images_put;
};

struct tracker *tracker_create(struct tracker_context *context, const struct domain *domain,
			       const struct symbol_file *file, struct observer observer,
			       void *owner)
{
	struct tracker *tracker = g_new0(struct tracker, 1);

	tracker->context = context;
	tracker->observer = observer;
	tracker->observer.wants_rules = context->on_image;
	tracker->owner = owner;
	tracker->key = domain->key;
	tracker->name = g_strdup(domain->name);
	tracker->file = file;
	tracker->facts.is_pv = domain->type == DOMAIN_PV;
	tracker->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)g_array_unref);
	return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
	guest_modules_destroy(tracker->observer.modules);
	g_clear_pointer(&tracker->observer.listed, g_ptr_array_unref);
	g_free(tracker->observer.listed_when);
	kcore_close(tracker->observer.kcore);
	kernel_facts_clear(&tracker->facts);
	g_hash_table_unref(tracker->modules);
	g_free(tracker->note);
	g_free(tracker->name);
	g_free(tracker);
}

void tracker_expect_modules(struct tracker *tracker)
{
	tracker->expects_modules = true;
}

const struct kernel_facts *tracker_facts(const struct tracker *tracker)
{
	return &tracker->facts;
}

uint32_t tracker_key(const struct tracker *tracker)
{
	return tracker->key;
}

bool tracker_is_guest(const struct tracker *tracker)
{
	return tracker->observer.ops->is_guest;
}

uint64_t tracker_seen_ns(const struct tracker *tracker)
{
	return tracker->seen_ns;
}

bool tracker_lacks_symbols(const struct tracker *tracker)
{
	return tracker->note || (tracker->seen_ns && !tracker->is_identified);
}

static uint64_t now_ns(const struct tracker *tracker)
{
	return tracker->context->read_clock(tracker->context);
}

static void set_note(struct tracker *tracker, const GError *reason)
{
	const char *note = reason ? reason->message : NULL;

	if (!g_strcmp0(note, tracker->note))
		return;
	g_free(tracker->note);
	tracker->note = g_strdup(note);
	put_no_symbols(tracker->context->stream, tracker->key, note);
}

static bool is_over_budget(const struct tracker *tracker)
{
	return tracker->bytes_put > MAX_DOMAIN_SYMBOL_BYTES ||
	       tracker->images_put > MAX_DOMAIN_IMAGES;
}

static void find_rules(struct tracker *tracker, struct image *image)
{
	const struct wanted_file wanted = image_file(image, &tracker->facts, NEED_CODE);
	struct observer *observer = &tracker->observer;
	const struct symbol_file *file;

	if (image->kind == IMAGE_MAIN)
		image->orc = observer->kernel.orc;
	if (tracker->key == XEN_KEY ||
	    (observer->ops->read_rules && observer->ops->read_rules(observer, image)))
		return;
	file = finder_find(tracker->context->choices->finder, &wanted, NULL);
	if (file)
		orc_from_file(image, file, image_bias(image, file, &tracker->facts));
}

/* Returns 0 if the domain has had its share. */
static uint64_t put(struct tracker *tracker, struct image *image, uint64_t from_ns)
{
	g_autoptr(GError) reason = NULL;

	if (tracker->context->on_image && !is_over_budget(tracker))
		find_rules(tracker, image);
	tracker->bytes_put +=
		symtab_bytes(image->table) +
		(image->rules ? image->rules->len * sizeof(struct unwind_rule) / 2 : 0);
	tracker->images_put++;
	if (is_over_budget(tracker)) {
		set_error(&reason, ERROR_FAILED,
			  "it has more symbols than a session takes of one domain");
		set_note(tracker, reason);
		return 0;
	}
	image->from_ns = from_ns;
	put_image(tracker->context->stream, tracker->key, image);
	if (tracker->context->on_image)
		tracker->context->on_image(tracker->owner, image);
	return image->id;
}

static void end_main_image(struct tracker *tracker, uint64_t time_ns)
{
	if (tracker->main_id)
		put_image_gone(tracker->context->stream, tracker->main_id, time_ns);
	tracker->main_id = 0;
}

/* The user's file if it fits; else what the kernel says of itself; else a file of its build. */
static struct image *choose_main_image(struct tracker *tracker, const struct symbol_file *live,
				       GError **misfit)
{
	const struct symbol_choices *choices = tracker->context->choices;
	const struct placement chosen = { .found_by =
						  tracker->key == XEN_KEY ? "--xen" : "--vmlinux",
					  .force = choices->force };
	struct image *image =
		tracker->file ? place_file(tracker->file, &tracker->facts, chosen, misfit) : NULL;

	if (image)
		return image;
	if (live)
		return place_file(live, &tracker->facts,
				  (struct placement){ .found_by = FOUND_LIVE, .is_live = true },
				  NULL);
	return find_and_place(choices->finder, &tracker->facts);
}

/* Fails if the user's file does not fit. */
static bool identify(struct tracker *tracker, GError **error)
{
	struct kernel_facts *facts = &tracker->facts;
	const struct kernel_facts before = { .syscall_entry = facts->syscall_entry,
					     .is_pv = facts->is_pv };
	g_autoptr(GError) reason = NULL, misfit = NULL;
	g_autoptr(SymbolFile) live = NULL;
	g_autoptr(Image) image = NULL;
	bool is_first = !tracker->attempts++;

	kernel_facts_clear(facts);
	*facts = before;
	live = tracker->observer.ops->identify(&tracker->observer, facts, &reason);
	tracker->is_identified = live || !tracker_is_guest(tracker);

	/* A guest may be booting, so what was placed for it so far is provisional. */
	if (!is_first && !live &&
	    (!facts->syscall_entry || facts->syscall_entry == before.syscall_entry)) {
		if (!tracker->main_id && !tracker->file)
			set_note(tracker, reason);
		return true;
	}
	end_main_image(tracker, tracker->kernel_since_ns);

	put_facts(tracker->context->stream, tracker->key, facts);
	image = choose_main_image(tracker, live, &misfit);
	set_note(tracker, misfit ?: image ? NULL : reason);
	if (image)
		tracker->main_id = put(tracker, image, tracker->kernel_since_ns);
	return !misfit || fail(error, "%s: %s", tracker->name, misfit->message);
}

/*
 * A module came or went at some time between two looks, so it is taken to be
 * there for all of that time.  If two then overlap, neither names the address.
 */
static bool update_modules(struct tracker *tracker, GHashTable *loaded)
{
	uint64_t now = now_ns(tracker);
	GHashTableIter iterator;
	void *identity, *value;
	bool has_new = false;

	g_hash_table_iter_init(&iterator, tracker->modules);
	while (g_hash_table_iter_next(&iterator, &identity, &value)) {
		const GArray *ids = value;

		if (g_hash_table_contains(loaded, identity))
			continue;
		for (size_t i = 0; i < ids->len; i++)
			put_image_gone(tracker->context->stream, g_array_index(ids, uint64_t, i),
				       now);
		g_hash_table_iter_remove(&iterator);
	}

	g_hash_table_iter_init(&iterator, loaded);
	while (g_hash_table_iter_next(&iterator, &identity, &value)) {
		const GPtrArray *images = value;
		GArray *ids;

		if (g_hash_table_contains(tracker->modules, identity))
			continue;
		ids = g_array_new(false, false, sizeof(uint64_t));
		for (size_t i = 0; i < images->len; i++) {
			uint64_t id = put(tracker, images->pdata[i], tracker->modules_seen_ns);

			g_array_append_val(ids, id);
		}
		g_hash_table_insert(tracker->modules, g_strdup(identity), ids);
		has_new = true;
	}
	return has_new;
}

/* Returns whether it found new ones. */
static bool follow_modules(struct tracker *tracker)
{
	g_autoptr(GHashTable) loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     (GDestroyNotify)g_ptr_array_unref);
	uint64_t began_ns = now_ns(tracker);
	g_autoptr(GError) reason = NULL;
	bool is_gone = false, has_new;

	if (tracker->observer.ops->list_modules(&tracker->observer, tracker->modules, loaded,
						&is_gone, &reason)) {
		if (tracker->failures >= FAILURES_BELIEVED)
			set_note(tracker, NULL);
		tracker->failures = 0;
	} else if (++tracker->failures < FAILURES_BELIEVED) {
		return false;
	} else {
		g_hash_table_remove_all(loaded);
		g_prefix_error(&reason, "its modules are not named: ");
		if (!is_gone)
			set_note(tracker, reason);
	}

	has_new = update_modules(tracker, loaded);
	if (is_gone) {
		end_main_image(tracker, began_ns);
		tracker->is_identified = false;
		tracker->attempts = 0;
		tracker->kernel_since_ns = tracker->modules_seen_ns;
	}
	tracker->modules_seen_ns = began_ns;
	return has_new;
}

bool tracker_check_file(struct tracker *tracker, GError **error)
{
	return !tracker->file || identify(tracker, error);
}

static void give_up(struct tracker *tracker)
{
	g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal);

	update_modules(tracker, none);
}

static int64_t thread_time_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static bool is_due(const struct tracker *tracker, int64_t now_us)
{
	return now_us >= tracker->next_look_us &&
	       (!tracker->is_identified || tracker->failures || tracker->expects_modules ||
		now_us >= tracker->last_look_us + QUIET_WAIT_US);
}

void tracker_look(struct tracker *tracker, bool is_urgent)
{
	int64_t began_us = g_get_monotonic_time(), began_cpu_us, cost_us;
	bool was_fruitful = false;
	uint64_t began_ns;

	if (is_over_budget(tracker)) {
		give_up(tracker);
		return;
	}
	if (!is_urgent && !is_due(tracker, began_us))
		return;

	tracker->last_look_us = began_us;
	tracker->expects_modules = false;
	began_cpu_us = thread_time_us();
	began_ns = now_ns(tracker);
	if (!tracker->is_identified) {
		identify(tracker, NULL);
		was_fruitful = tracker->is_identified;
	}
	if (tracker->is_identified)
		was_fruitful |= follow_modules(tracker);

	tracker->seen_ns = began_ns + 1;
	cost_us = was_fruitful ? 0 : thread_time_us() - began_cpu_us;
	tracker->next_look_us =
		began_us +
		MIN(cost_us * PATIENCE * (int64_t)MAX(tracker->context->crowding / FEW_DOMAINS, 1),
		    MAX_WAIT_US);
}
