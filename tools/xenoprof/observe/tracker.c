// SPDX-License-Identifier: GPL-2.0-or-later
#include "observe/tracker.h"

#include "arch/native.h"
#include "session/tables.h"
#include "unwind/orc.h"
#include "unwind/rules.h"
#include "util/pace.h"

/* After a scan that failed or found nothing new, wait this many times its CPU time. */
#define BACKOFF_FACTOR 20

/* One failure can be bad luck, since the guest keeps running while it is read. */
#define FAILURE_THRESHOLD 2

#define MAX_DOMAIN_IMAGES 16384
#define TRAMPOLINE_BYTES (8 << 20)

struct tracker {
	struct tracker_options options;
	char *cache_name;
	bool is_xen;

	struct kernel_facts facts;
	bool is_identified;
	uint64_t attempts; /* Attempts to identify the current kernel. */
	uint64_t kernel_since_ns;
	struct image *main; /* The main image that was reported, or NULL. */
	struct image *live; /* The image read from the running kernel, or NULL. */
	char *note;

	GHashTable *modules;
	GHashTable *cached_modules; /* From the cache, until the real modules are first scanned. */
	uint64_t modules_scanned_ns;
	unsigned int failures;
	bool is_cache_stale; /* Something was read that the cache lacks. */

	/* Limited, so that a guest cannot fill our memory or a session. */
	size_t bytes_reported, images_reported;
};

#define call_listener(tracker, what, ...) \
	(tracker)->options.listener->what((tracker)->options.owner, ##__VA_ARGS__)

struct tracker *tracker_create(const struct domain *domain, const struct tracker_options *options)
{
	struct tracker *tracker = g_new0(struct tracker, 1);

	tracker->options = *options;
	tracker->cache_name = options->cache ? kernel_cache_name(domain) : NULL;
	tracker->is_xen = domain->key == XEN_KEY;
	tracker->facts.is_pv = domain->type == DOMAIN_PV;
	tracker->modules = module_set_create();
	return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
	observer_clear(&tracker->options.observer);
	kernel_facts_clear(&tracker->facts);
	image_unref(tracker->main);
	image_unref(tracker->live);
	g_hash_table_unref(tracker->modules);
	g_clear_pointer(&tracker->cached_modules, g_hash_table_unref);
	g_free(tracker->note);
	g_free(tracker->cache_name);
	g_free(tracker);
}

static void set_note(struct tracker *tracker, const GError *reason)
{
	const char *note = reason ? reason->message : NULL;

	if (!g_strcmp0(note, tracker->note))
		return;
	g_free(tracker->note);
	tracker->note = g_strdup(note);
	call_listener(tracker, set_note, note);
}

static bool is_over_budget(const struct tracker *tracker)
{
	return tracker->bytes_reported > MAX_DOMAIN_SYMBOL_BYTES ||
	       tracker->images_reported > MAX_DOMAIN_IMAGES;
}

void tracker_renew_allowance(struct tracker *tracker)
{
	tracker->bytes_reported = tracker->images_reported = 0;
}

static void find_rules(struct tracker *tracker, struct image *image)
{
	const struct wanted_file wanted = image_file(image, &tracker->facts, NEED_CODE);
	struct observer *observer = &tracker->options.observer;
	struct symtab *table = symtab_ref(table_unpack(image->table));
	const struct symbol_file *file;

	symtab_unref(image->table);
	image->table = table;
	if (image->kind == IMAGE_MAIN)
		image->orc = observer->kernel.orc;
	if (observer->ops->read_rules && observer->ops->read_rules(observer, image))
		tracker->is_cache_stale = true;
	else if ((file = finder_find(tracker->options.choices->finder, &wanted, NULL)))
		orc_from_file(image, file, image_bias(image, file, &tracker->facts));
	if (tracker->options.cache)
		kernel_cache_share_rules(tracker->options.cache, image);
}

/* Returns false if the domain has reached its limit of symbols or images. */
static bool report_image(struct tracker *tracker, struct image *image, uint64_t from_ns)
{
	g_autoptr(GError) reason = NULL;

	if (tracker->options.cache)
		table_pack(image->table);
	if (tracker->options.observer.wants_rules && !image->rules && !tracker->is_xen &&
	    !is_over_budget(tracker))
		find_rules(tracker, image);
	pace();

	tracker->bytes_reported +=
		symtab_bytes(image->table) +
		(image->rules ? image->rules->len * sizeof(struct unwind_rule) / 2 : 0);
	tracker->images_reported++;
	if (is_over_budget(tracker)) {
		set_error(&reason, ERROR_FAILED,
			  "it has more symbols than a session allows for one domain");
		set_note(tracker, reason);
		return false;
	}
	image->from_ns = from_ns;
	call_listener(tracker, found_image, image);
	return true;
}

static void end_main_image(struct tracker *tracker, uint64_t time_ns)
{
	g_autoptr(Image) image = g_steal_pointer(&tracker->main);

	g_clear_pointer(&tracker->live, image_unref);
	if (image)
		call_listener(tracker, lost_image, image, time_ns);
}

/*
 * Prefers the user's file if it matches, then the running kernel's symbols, then a file of its
 * build.
 */
static struct image *choose_main_image(struct tracker *tracker, GError **mismatch)
{
	const struct tracker_options *options = &tracker->options;
	const struct placement chosen = { .found_by = tracker->is_xen ? "--xen" : "--vmlinux",
					  .force = options->choices->force };
	struct image *image =
		options->file ? place_file(options->file, &tracker->facts, chosen, mismatch) : NULL;

	if (image)
		return image;
	return tracker->live ? image_ref(tracker->live) :
			       find_and_place(options->choices->finder, &tracker->facts);
}

static struct image *load_from_cache(struct tracker *tracker)
{
	struct observer *observer = &tracker->options.observer;
	struct cached_kernel kernel;
	struct image *image = NULL;

	if (!tracker->options.cache || !observer->ops->recognise ||
	    !kernel_cache_load(tracker->options.cache, tracker->cache_name, observer->wants_rules,
			       &kernel))
		return NULL;
	observer->kernel = kernel.landmarks;
	observer->layout = kernel.layout;
	if (observer->ops->recognise(observer, &kernel.facts)) {
		image = g_steal_pointer(&kernel.main);
		tracker->cached_modules = g_steal_pointer(&kernel.modules);
		tracker->facts = kernel.facts;
		kernel.facts = (struct kernel_facts){};
	}
	cached_kernel_clear(&kernel);
	return image;
}

static struct image *read_live(struct tracker *tracker, GError **error)
{
	struct observer *observer = &tracker->options.observer;
	g_autoptr(SymbolFile) file = NULL;

	observer->kernel = (struct guest_kernel){};
	observer->layout = (struct module_layout){};
	file = observer->ops->identify(observer, &tracker->facts, error);
	pace();
	tracker->is_cache_stale = true;
	return file ? place_file(file, &tracker->facts,
				 (struct placement){ .found_by = FOUND_LIVE, .is_live = true },
				 NULL) :
		      NULL;
}

static void identify(struct tracker *tracker, GError **mismatch)
{
	struct kernel_facts *facts = &tracker->facts;
	const struct kernel_facts before = { .syscall_entry = facts->syscall_entry,
					     .is_pv = facts->is_pv };
	g_autoptr(GError) reason = NULL, file_error = NULL;
	g_autoptr(Image) live = NULL, image = NULL;
	bool is_first = !tracker->attempts++;

	kernel_facts_clear(facts);
	*facts = before;
	g_clear_pointer(&tracker->cached_modules, g_hash_table_unref);
	live = (is_first ? load_from_cache(tracker) : NULL) ?: read_live(tracker, &reason);
	tracker->is_identified = live || !tracker->options.observer.ops->is_guest;

	/* A guest may be booting, so the image chosen for it so far is provisional. */
	if (!is_first && !live &&
	    (!facts->syscall_entry || facts->syscall_entry == before.syscall_entry)) {
		if (!tracker->main && !tracker->options.file)
			set_note(tracker, reason);
		return;
	}
	end_main_image(tracker, tracker->kernel_since_ns);
	tracker->live = g_steal_pointer(&live);

	call_listener(tracker, found_facts, facts);
	image = choose_main_image(tracker, &file_error);
	set_note(tracker, file_error ?: image ? NULL : reason);
	if (image && report_image(tracker, image, tracker->kernel_since_ns))
		tracker->main = g_steal_pointer(&image);
	if (file_error)
		g_propagate_error(mismatch, g_steal_pointer(&file_error));
}

/*
 * A module came or went at some time between two scans, so it is taken to be loaded for all of that
 * time.  If two modules then overlap, neither names the address.
 */
static bool update_modules(struct tracker *tracker, GHashTable *loaded)
{
	uint64_t now = call_listener(tracker, read_clock);
	GHashTableIter iterator;
	void *identity, *value;
	bool has_new = false;

	g_hash_table_iter_init(&iterator, tracker->modules);
	while (g_hash_table_iter_next(&iterator, &identity, &value)) {
		const GPtrArray *images = value;

		if (g_hash_table_contains(loaded, identity))
			continue;
		for (size_t i = 0; i < images->len; i++)
			call_listener(tracker, lost_image, images->pdata[i], now);
		g_hash_table_iter_remove(&iterator);
	}

	g_hash_table_iter_init(&iterator, loaded);
	while (g_hash_table_iter_next(&iterator, &identity, &value)) {
		GPtrArray *images = tracker->cached_modules ?
					    g_hash_table_lookup(tracker->cached_modules, identity) :
					    NULL;

		if (g_hash_table_contains(tracker->modules, identity))
			continue;
		tracker->is_cache_stale |= !images;
		images = images ?: value;
		for (size_t i = 0; i < images->len; i++)
			report_image(tracker, images->pdata[i], tracker->modules_scanned_ns);
		g_hash_table_insert(tracker->modules, g_strdup(identity), g_ptr_array_ref(images));
		has_new = true;
	}
	g_clear_pointer(&tracker->cached_modules, g_hash_table_unref);
	return has_new;
}

/* The kernel runs some of its entry code at a second address, which its symbols do not have. */
static void add_trampolines(GHashTable *loaded)
{
	static const uint64_t starts[] = { NATIVE_TRAMPOLINES 0 };
	GPtrArray *images;

	if (!*starts)
		return;
	images = image_list_create();
	for (const uint64_t *start = starts; *start; start++) {
		g_autoptr(Symtab) table = symtab_create();

		symtab_append(table, 0, TRAMPOLINE_BYTES, "[entry trampoline]");
		g_ptr_array_add(images, image_create(IMAGE_MODULE, "[fixmap]", table, *start));
	}
	g_hash_table_insert(loaded, g_strdup("trampolines"), images);
}

/* Returns whether there were new modules. */
static bool follow_modules(struct tracker *tracker)
{
	struct observer *observer = &tracker->options.observer;
	g_autoptr(GHashTable) loaded = module_set_create();
	uint64_t began_ns = call_listener(tracker, read_clock);
	g_autoptr(GError) reason = NULL;
	bool is_gone = false, has_new;

	if (observer->ops->list_modules(observer, tracker->cached_modules ?: tracker->modules,
					loaded, &is_gone, &reason)) {
		if (tracker->failures >= FAILURE_THRESHOLD)
			set_note(tracker, NULL);
		tracker->failures = 0;
	} else if (++tracker->failures < FAILURE_THRESHOLD) {
		return false;
	} else {
		g_hash_table_remove_all(loaded);
		g_prefix_error(&reason, "its modules are not named: ");
		if (!is_gone)
			set_note(tracker, reason);
	}

	if (!tracker->is_xen && !is_gone)
		add_trampolines(loaded);
	has_new = update_modules(tracker, loaded);
	if (is_gone) {
		end_main_image(tracker, began_ns);
		tracker->is_identified = false;
		tracker->attempts = 0;
		tracker->kernel_since_ns = tracker->modules_scanned_ns;
	}
	tracker->modules_scanned_ns = began_ns;
	return has_new;
}

static void store_in_cache(struct tracker *tracker)
{
	const struct observer *observer = &tracker->options.observer;

	if (!tracker->options.cache || !tracker->is_cache_stale || !tracker->live ||
	    tracker->cached_modules || is_over_budget(tracker))
		return;
	table_pack(tracker->live->table);
	kernel_cache_store(tracker->options.cache, tracker->cache_name, observer->wants_rules,
			   &(struct cached_kernel){ tracker->facts, observer->kernel,
						    observer->layout, tracker->live,
						    tracker->modules });
	tracker->is_cache_stale = false;
}

struct kernel_scan tracker_scan(struct tracker *tracker, GError **mismatch)
{
	struct kernel_scan scan = { .began_ns = call_listener(tracker, read_clock) };
	int64_t began_cpu_us = thread_time_us();
	bool found_new = false;

	if (is_over_budget(tracker)) {
		g_autoptr(GHashTable) none = module_set_create();

		update_modules(tracker, none);
	} else {
		if (!tracker->is_identified) {
			identify(tracker, mismatch);
			found_new = tracker->is_identified;
		}
		if (tracker->is_identified)
			found_new |= follow_modules(tracker);
		store_in_cache(tracker);
	}

	scan.lacks_symbols = tracker->note || !tracker->is_identified;
	if (tracker->live)
		scan.landmarks = tracker->options.observer.kernel;
	scan.is_unsettled = !tracker->is_identified || tracker->failures;
	scan.delay_us = found_new ? 0 : (thread_time_us() - began_cpu_us) * BACKOFF_FACTOR;
	return scan;
}
