// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/inspector.h"

#include <sys/eventfd.h>
#include <sys/resource.h>

#include "inspect/elf_copy.h"
#include "unwind/rules.h"
#include "util/pace.h"

/* A token bucket limits the pages that scans read. */
#define BURST_PAGES 16384
#define PAGES_A_SECOND 4096

/* With this many jobs waiting, a scan reads nothing, and only ends the processes that have gone. */
#define MAX_BACKLOG 4

/* Finding each page of a program takes a few more pages. */
#define PROGRAM_BUDGET (4 * PAGE_COST * (MAX_COPIED_BYTES / GUEST_PAGE_SIZE))

/* Reading programs may take BURST_US of CPU time, plus a twentieth of the elapsed time. */
#define BURST_US (30 * G_USEC_PER_SEC)
#define TIME_SHARE 20

#define NICENESS 5

struct inspector {
	struct inspector_options options;
	struct linux_map map;
	struct census *census;
	GAsyncQueue *to_look, *to_read, *done;
	GThread *looker, *reader;
	size_t table_bytes; /* Only the read thread uses it. */
	int nr_being_read; /* Atomic, as is is_stopping. */
	int is_stopping;
	struct errand last;
};

static void destroy_tables(void *tables)
{
	image_unref(tables);
}

struct errand *errand_create(void)
{
	struct errand *errand = g_new0(struct errand, 1);

	census_look_init(&errand->look);
	errand->tables = g_ptr_array_new_with_free_func(destroy_tables);
	return errand;
}

void errand_destroy(struct errand *errand)
{
	census_look_clear(&errand->look);
	g_ptr_array_unref(errand->tables);
	g_free(errand->sysroot);
	g_free(errand->loads);
	g_free(errand->trouble);
	g_free(errand);
}

static void hand_back(struct inspector *inspector, struct errand *errand)
{
	g_async_queue_push(inspector->done, errand);
	eventfd_write(inspector->options.news_fd, 1);
}

static void find_loads(struct inspector *inspector, struct linux_view *view)
{
	struct errand *errand = errand_create();
	g_autoptr(GError) reason = NULL;

	view->budget = PAGE_COST * BURST_PAGES;
	errand->loads = find_task_loads(view, &inspector->map, &inspector->options.kernel,
					inspector->options.nr_vcpus, &reason);
	errand->trouble = reason ? g_strdup(reason->message) : NULL;
	hand_back(inspector, errand);
}

static void look(struct inspector *inspector, struct linux_view *view, struct errand *errand,
		 int64_t *paid_us)
{
	int64_t now_us = g_get_monotonic_time();
	int64_t saved = MAX(view->budget, 0) +
			(now_us - *paid_us) * PAGE_COST * PAGES_A_SECOND / G_USEC_PER_SEC;
	bool is_shed = g_async_queue_length(inspector->to_look) >= MAX_BACKLOG ||
		       g_atomic_int_get(&inspector->is_stopping);

	*paid_us = now_us;
	view->budget = is_shed ? 0 : MIN(saved, PAGE_COST * BURST_PAGES);
	errand->look.now_ns = errand->until_ns + (now_us - errand->given_us) * 1000;
	census_take_look(inspector->census, view, &errand->look);
	g_tree_remove_all(errand->look.sightings);
}

static void *run_looker(void *data)
{
	struct inspector *inspector = data;
	int64_t paid_us = g_get_monotonic_time();
	struct errand *errand;
	struct linux_view view;

	linux_view_init(&view, inspector->options.memories[0], &inspector->map);
	find_loads(inspector, &view);
	while ((errand = g_async_queue_pop(inspector->to_look)) != &inspector->last) {
		look(inspector, &view, errand, &paid_us);
		if (errand->look.programs->len || g_atomic_int_get(&inspector->nr_being_read)) {
			g_atomic_int_inc(&inspector->nr_being_read);
			g_async_queue_push(inspector->to_read, errand);
		} else {
			hand_back(inspector, errand);
		}
	}
	g_async_queue_push(inspector->to_read, errand);
	linux_view_deinit(&view);
	return NULL;
}

static size_t table_bytes(const struct image *tables)
{
	size_t nr_rules = tables && tables->rules ? tables->rules->len : 0;

	return (tables ? symtab_bytes(tables->table) : 0) + nr_rules * sizeof(struct unwind_rule);
}

static void read_programs(struct inspector *inspector, struct linux_view *view,
			  struct errand *errand, int64_t began_us)
{
	/* Only one program on the host is read at a time, since each can take much memory. */
	static GMutex lock;

	for (size_t i = 0; i < errand->look.programs->len; i++) {
		g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

		if (g_atomic_int_get(&inspector->is_stopping))
			return;
		if (thread_time_us() >
		    BURST_US + (g_get_monotonic_time() - began_us) / TIME_SHARE) {
			errand->trouble = g_strdup("its programs take too long to read");
			return;
		}
		if (inspector->table_bytes > MAX_GUEST_TABLE_BYTES) {
			errand->trouble =
				g_strdup("it has more symbols than a session takes of one guest");
			return;
		}
		view->budget = PROGRAM_BUDGET;
		g_ptr_array_add(errand->tables,
				read_guest_program(view, errand->look.programs->pdata[i],
						   errand->sysroot, errand->look.with_stacks));
		view_refresh(view);
		inspector->table_bytes += table_bytes(errand->tables->pdata[i]);
	}
}

static void *run_reader(void *data)
{
	struct inspector *inspector = data;
	int64_t began_us = g_get_monotonic_time();
	struct errand *errand;
	struct linux_view view;

	setpriority(PRIO_PROCESS, gettid(), NICENESS);
	linux_view_init(&view, inspector->options.memories[1], &inspector->map);
	while ((errand = g_async_queue_pop(inspector->to_read)) != &inspector->last) {
		read_programs(inspector, &view, errand, began_us);
		hand_back(inspector, errand);
		g_atomic_int_add(&inspector->nr_being_read, -1);
	}
	linux_view_deinit(&view);
	return NULL;
}

struct inspector *inspector_start(const struct inspector_options *options)
{
	struct inspector *inspector = g_new(struct inspector, 1);

	*inspector = (struct inspector){
		.options = *options,
		.census = census_create(options->is_own_domain),
		.to_look = g_async_queue_new(),
		.to_read = g_async_queue_new(),
		.done = g_async_queue_new_full((GDestroyNotify)errand_destroy),
	};
	inspector->looker = g_thread_new("processes", run_looker, inspector);
	inspector->reader = g_thread_new("programs", run_reader, inspector);
	return inspector;
}

void inspector_stop(struct inspector *inspector)
{
	g_atomic_int_set(&inspector->is_stopping, true);
	g_async_queue_push(inspector->to_look, &inspector->last);
	g_thread_join(inspector->looker);
	g_thread_join(inspector->reader);

	g_async_queue_unref(inspector->done);
	g_async_queue_unref(inspector->to_read);
	g_async_queue_unref(inspector->to_look);
	census_destroy(inspector->census);
	guest_memory_close(inspector->options.memories[0]);
	guest_memory_close(inspector->options.memories[1]);
	g_free(inspector);
}

void inspector_give(struct inspector *inspector, struct errand *errand)
{
	errand->given_us = g_get_monotonic_time();
	g_async_queue_push(inspector->to_look, errand);
}

struct errand *inspector_take(struct inspector *inspector)
{
	return g_async_queue_try_pop(inspector->done);
}
