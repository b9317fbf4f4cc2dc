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
	struct process_scanner *scanner;
	GAsyncQueue *to_scan, *to_read, *done;
	GThread *scan_thread, *read_thread;
	size_t table_bytes; /* Only the read thread uses it. */
	int nr_being_read; /* Atomic, as is is_stopping. */
	int is_stopping;
	struct inspector_job last;
};

static void destroy_tables(void *tables)
{
	image_unref(tables);
}

struct inspector_job *inspector_job_create(void)
{
	struct inspector_job *job = g_new0(struct inspector_job, 1);

	process_scan_init(&job->scan);
	job->tables = g_ptr_array_new_with_free_func(destroy_tables);
	return job;
}

void inspector_job_destroy(struct inspector_job *job)
{
	process_scan_clear(&job->scan);
	g_ptr_array_unref(job->tables);
	g_free(job->sysroot);
	g_free(job->loads);
	g_free(job->failure);
	g_free(job);
}

static void hand_back(struct inspector *inspector, struct inspector_job *job)
{
	g_async_queue_push(inspector->done, job);
	eventfd_write(inspector->options.notify_fd, 1);
}

static void find_loads(struct inspector *inspector, struct linux_view *view)
{
	struct inspector_job *job = inspector_job_create();
	g_autoptr(GError) reason = NULL;

	view->budget = PAGE_COST * BURST_PAGES;
	job->loads = find_task_loads(view, &inspector->map, &inspector->options.kernel,
				     inspector->options.nr_vcpus, &reason);
	job->failure = reason ? g_strdup(reason->message) : NULL;
	hand_back(inspector, job);
}

static void scan(struct inspector *inspector, struct linux_view *view, struct inspector_job *job,
		 int64_t *refilled_us)
{
	int64_t now_us = g_get_monotonic_time();
	int64_t saved = MAX(view->budget, 0) +
			(now_us - *refilled_us) * PAGE_COST * PAGES_A_SECOND / G_USEC_PER_SEC;
	bool is_shed = g_async_queue_length(inspector->to_scan) >= MAX_BACKLOG ||
		       g_atomic_int_get(&inspector->is_stopping);

	*refilled_us = now_us;
	view->budget = is_shed ? 0 : MIN(saved, PAGE_COST * BURST_PAGES);
	job->scan.now_ns = job->until_ns + (now_us - job->submitted_us) * 1000;
	process_scanner_run(inspector->scanner, view, &job->scan);
	g_tree_remove_all(job->scan.sampled_processes);
}

static void *run_scan_thread(void *data)
{
	struct inspector *inspector = data;
	int64_t refilled_us = g_get_monotonic_time();
	struct inspector_job *job;
	struct linux_view view;

	linux_view_init(&view, inspector->options.memories[0], &inspector->map);
	find_loads(inspector, &view);
	while ((job = g_async_queue_pop(inspector->to_scan)) != &inspector->last) {
		scan(inspector, &view, job, &refilled_us);
		if (job->scan.programs->len || g_atomic_int_get(&inspector->nr_being_read)) {
			g_atomic_int_inc(&inspector->nr_being_read);
			g_async_queue_push(inspector->to_read, job);
		} else {
			hand_back(inspector, job);
		}
	}
	g_async_queue_push(inspector->to_read, job);
	linux_view_deinit(&view);
	return NULL;
}

static size_t table_bytes(const struct image *tables)
{
	size_t nr_rules = tables && tables->rules ? tables->rules->len : 0;

	return (tables ? symtab_bytes(tables->table) : 0) + nr_rules * sizeof(struct unwind_rule);
}

static void read_programs(struct inspector *inspector, struct linux_view *view,
			  struct inspector_job *job, int64_t began_us)
{
	/* Only one program on the host is read at a time, since each can take much memory. */
	static GMutex lock;

	for (size_t i = 0; i < job->scan.programs->len; i++) {
		g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

		if (g_atomic_int_get(&inspector->is_stopping))
			return;
		if (thread_time_us() >
		    BURST_US + (g_get_monotonic_time() - began_us) / TIME_SHARE) {
			job->failure = g_strdup("its programs take too long to read");
			return;
		}
		if (inspector->table_bytes > MAX_GUEST_TABLE_BYTES) {
			job->failure =
				g_strdup("it has more symbols than a session allows for one guest");
			return;
		}
		view->budget = PROGRAM_BUDGET;
		g_ptr_array_add(job->tables,
				read_guest_program(view, job->scan.programs->pdata[i], job->sysroot,
						   job->scan.with_stacks));
		view_refresh(view);
		inspector->table_bytes += table_bytes(job->tables->pdata[i]);
	}
}

static void *run_read_thread(void *data)
{
	struct inspector *inspector = data;
	int64_t began_us = g_get_monotonic_time();
	struct inspector_job *job;
	struct linux_view view;

	setpriority(PRIO_PROCESS, gettid(), NICENESS);
	linux_view_init(&view, inspector->options.memories[1], &inspector->map);
	while ((job = g_async_queue_pop(inspector->to_read)) != &inspector->last) {
		read_programs(inspector, &view, job, began_us);
		hand_back(inspector, job);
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
		.scanner = process_scanner_create(options->is_own_domain),
		.to_scan = g_async_queue_new(),
		.to_read = g_async_queue_new(),
		.done = g_async_queue_new_full((GDestroyNotify)inspector_job_destroy),
	};
	inspector->scan_thread = g_thread_new("processes", run_scan_thread, inspector);
	inspector->read_thread = g_thread_new("programs", run_read_thread, inspector);
	return inspector;
}

void inspector_stop(struct inspector *inspector)
{
	g_atomic_int_set(&inspector->is_stopping, true);
	g_async_queue_push(inspector->to_scan, &inspector->last);
	g_thread_join(inspector->scan_thread);
	g_thread_join(inspector->read_thread);

	g_async_queue_unref(inspector->done);
	g_async_queue_unref(inspector->to_read);
	g_async_queue_unref(inspector->to_scan);
	process_scanner_destroy(inspector->scanner);
	guest_memory_close(inspector->options.memories[0]);
	guest_memory_close(inspector->options.memories[1]);
	g_free(inspector);
}

void inspector_submit(struct inspector *inspector, struct inspector_job *job)
{
	job->submitted_us = g_get_monotonic_time();
	g_async_queue_push(inspector->to_scan, job);
}

struct inspector_job *inspector_collect(struct inspector *inspector)
{
	return g_async_queue_try_pop(inspector->done);
}
