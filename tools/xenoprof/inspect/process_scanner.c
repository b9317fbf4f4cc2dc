// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/process_scanner.h"

#define MAX_TRACKED_PROCESSES 32768
#define MAX_MAPPINGS (1 << 19) /* In all processes together. */

/* A process with no sample for this long is forgotten, and is found again by its next sample. */
#define FORGET_NS 20000000000

/* Once half of the budget is spent, only processes with this many samples are read. */
#define BUSY_SAMPLES 4

struct tracked_process {
	struct process_identity id;
	char *name;
	uint64_t sampled_ns, scanned_ns;

	uint64_t mm, code_pages;
	GArray *map; /* NULL until it is needed. */
};

struct process_scanner {
	GHashTable *processes; /* By pid. */
	struct guest_programs *programs;
	size_t nr_mappings;
	uint64_t swept_ns;
};

/* What all steps of a scan need. */
struct visit {
	struct process_scanner *scanner;
	struct linux_view *view;
	struct process_scan *scan;
	const struct sampled_process *sampled;
};

static void destroy_process(void *data)
{
	struct tracked_process *process = data;

	g_clear_pointer(&process->map, g_array_unref);
	g_free(process->name);
	g_free(process);
}

struct process_scanner *process_scanner_create(bool is_own_domain)
{
	struct process_scanner scanner = { .processes = g_hash_table_new_full(NULL, NULL, NULL,
									      destroy_process),
					   .programs = guest_programs_create(is_own_domain) };

	return g_memdup2(&scanner, sizeof(scanner));
}

void process_scanner_destroy(struct process_scanner *scanner)
{
	g_hash_table_unref(scanner->processes);
	guest_programs_destroy(scanner->programs);
	g_free(scanner);
}

void process_scan_init(struct process_scan *scan)
{
	*scan = (struct process_scan){ .sampled_processes = sampled_processes_create(),
				       .events = g_array_new(false, false,
							     sizeof(struct process_event)),
				       .texts = g_string_chunk_new(256),
				       .programs = g_ptr_array_new() };
}

void process_scan_clear(struct process_scan *scan)
{
	g_tree_unref(scan->sampled_processes);
	g_array_unref(scan->events);
	g_string_chunk_free(scan->texts);
	g_ptr_array_unref(scan->programs);
}

static void add_event(struct process_scan *scan, struct process_event event)
{
	event.name = event.name ? g_string_chunk_insert(scan->texts, event.name) : NULL;
	event.container =
		event.container ? g_string_chunk_insert(scan->texts, event.container) : NULL;
	g_array_append_val(scan->events, event);
}

/* The caller removes @process from the table. */
static void end_process(struct process_scanner *scanner, struct process_scan *scan,
			const struct tracked_process *process, uint64_t by_ns)
{
	add_event(scan, (struct process_event){ PROCESS_GONE, process->id.pid,
						.time_ns = MIN(process->sampled_ns + 1, by_ns) });
	scanner->nr_mappings -= process->map ? process->map->len : 0;
}

static uint64_t page_at(const struct sampled_process *sampled, size_t i)
{
	return g_array_index(sampled->pages, struct code_page, i).address;
}

/* A stack's callers can be in any mapping, but a new executable mapping changes mm->exec_vm. */
static bool is_map_unchanged(const struct visit *visit, const struct tracked_process *process)
{
	g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);

	if (visit->scan->with_stacks && process->mm &&
	    (!process->map ||
	     view_field(visit->view, process->mm, MM_CODE_PAGES) != process->code_pages))
		return false;
	for (size_t i = 0; i < visit->sampled->pages->len; i++) {
		struct mapped_code *code =
			find_mapped_code(process->map, page_at(visit->sampled, i));

		if (!code || code->unstable_scans ||
		    (g_hash_table_add(checked, code) &&
		     !is_still_mapped(visit->view, process->mm, code)))
			return false;
	}
	return true;
}

/*
 * The only cost of a process that has not changed.  These reads only confirm what is known, so the
 * task's identity need not be checked.
 */
static bool is_unchanged(const struct visit *visit, const struct tracked_process *process)
{
	g_autofree char *name = read_process_name(visit->view, visit->sampled->at.leader);

	return !strcmp(name, process->name) && is_map_unchanged(visit, process) &&
	       check_code_frames(visit->view, NULL, visit->sampled);
}

/* Fills in a blank @process.  Returns whether everything read belongs to the sampled process. */
static bool read_process(const struct visit *visit, struct tracked_process *process,
			 char **container_ret)
{
	const struct sampled_process *sampled = visit->sampled;
	struct linux_view *view = visit->view;

	if (!is_same_process(view, sampled->at, sampled->id))
		return false;
	process->name = read_process_name(view, sampled->at.leader);
	*container_ret = read_container(view, sampled->at.leader);
	process->mm = find_mm(view, sampled->at);
	if (process->mm && sampled->root && !can_own_page_table(view, process->mm, sampled->root))
		return false;
	if (process->mm && (sampled->root || visit->scan->with_stacks) &&
	    visit->scanner->nr_mappings < MAX_MAPPINGS) {
		process->code_pages = view_field(view, process->mm, MM_CODE_PAGES);
		process->map = read_code_map(view, visit->scanner->programs, process->mm);
		check_code_frames(view, process->map, sampled);
	}

	view_refresh(view);
	if (find_mm(view, sampled->at) != process->mm)
		g_clear_pointer(&process->map, g_array_unref);
	return is_same_process(view, sampled->at, sampled->id);
}

static void take_map(const struct visit *visit, struct tracked_process *process,
		     struct tracked_process *now)
{
	uint64_t from_ns = process->map ? process->scanned_ns : visit->sampled->first_ns;

	process->mm = now->mm;
	if (!now->map)
		return;
	compare_code_maps(
		process->map, now->map,
		(struct scan_interval){ process->id.pid, from_ns, visit->sampled->first_ns },
		visit->scan->events);
	visit->scanner->nr_mappings +=
		(size_t)now->map->len - (process->map ? process->map->len : 0);
	g_clear_pointer(&process->map, g_array_unref);
	process->map = g_steal_pointer(&now->map);
	process->code_pages = now->code_pages;
}

/*
 * @process is NULL for a new process.  Returns the tracked process, or NULL if it is still unknown.
 */
static struct tracked_process *scan_process(const struct visit *visit,
					    struct tracked_process *process)
{
	const struct sampled_process *sampled = visit->sampled;
	struct tracked_process *now = g_new0(struct tracked_process, 1);
	g_autofree char *container = NULL;

	if (read_process(visit, now, &container)) {
		if (!process || strcmp(process->name, now->name))
			add_event(visit->scan,
				  (struct process_event){
					  process ? PROCESS_RENAMED : PROCESS_BEGINS,
					  sampled->id.pid,
					  .time_ns = process ? sampled->last_ns : sampled->first_ns,
					  .name = now->name, .container = container });
		if (!process) {
			process = g_new0(struct tracked_process, 1);
			process->id = sampled->id;
			g_hash_table_insert(visit->scanner->processes,
					    GUINT_TO_POINTER(sampled->id.pid), process);
		}
		g_free(process->name);
		process->name = g_steal_pointer(&now->name);
		take_map(visit, process, now);
	}
	destroy_process(now);
	return process;
}

static void request_tables(struct process_scan *scan, const struct mapped_code *code)
{
	struct guest_program *program = code ? code->program : NULL;

	if (!program || !program->code.count ||
	    (scan->with_stacks ? program->are_rules_requested : program->are_names_requested))
		return;
	program->are_names_requested = true;
	program->are_rules_requested = scan->with_stacks;
	g_ptr_array_add(scan->programs, program);
}

static void request_all_tables(const struct visit *visit, const struct tracked_process *process)
{
	/*
	 * Skip our own processes, or the profiler's main work would be reading its own libraries.
	 */
	if (!process->map || !strcmp(process->name, OWN_PROCESS_NAME))
		return;
	for (size_t i = 0; i < visit->sampled->pages->len; i++)
		request_tables(visit->scan,
			       find_mapped_code(process->map, page_at(visit->sampled, i)));
	for (size_t i = 0; visit->scan->with_stacks && i < process->map->len; i++)
		request_tables(visit->scan, mapped_code_at(process->map, i));
}

static void visit_process(const struct visit *visit, bool may_scan)
{
	const struct sampled_process *sampled = visit->sampled;
	GHashTable *processes = visit->scanner->processes;
	void *pid = GUINT_TO_POINTER(sampled->id.pid);
	struct tracked_process *process = g_hash_table_lookup(processes, pid);

	if (process && memcmp(&process->id, &sampled->id, sizeof(process->id))) {
		end_process(visit->scanner, visit->scan, process, sampled->first_ns);
		g_hash_table_remove(processes, pid);
		process = NULL;
	}
	if (may_scan && (process ? !is_unchanged(visit, process) :
				   g_hash_table_size(processes) < MAX_TRACKED_PROCESSES))
		process = scan_process(visit, process);
	if (!process)
		return;
	process->sampled_ns = sampled->last_ns;
	process->scanned_ns = visit->scan->now_ns;
	request_all_tables(visit, process);
}

static gboolean forget_if_quiet(G_GNUC_UNUSED void *pid, void *data, void *context)
{
	const struct visit *visit = context;
	const struct tracked_process *process = data;

	if (process->sampled_ns + FORGET_NS > visit->scan->now_ns)
		return false;
	end_process(visit->scanner, visit->scan, process, TIME_FOREVER);
	return true;
}

void process_scanner_run(struct process_scanner *scanner, struct linux_view *view,
			 struct process_scan *scan)
{
	g_autoptr(GPtrArray) sampled_processes = sampled_processes_list(scan->sampled_processes);
	struct visit visit = { scanner, view, scan, NULL };
	int64_t reserve = view->budget / 2;

	view_refresh(view);
	for (size_t i = 0; i < sampled_processes->len; i++) {
		visit.sampled = sampled_processes->pdata[i];
		visit_process(&visit,
			      view->budget > (visit.sampled->samples < BUSY_SAMPLES ? reserve : 0));
	}
	view_refresh(view);

	if (scan->now_ns > scanner->swept_ns + FORGET_NS) {
		g_hash_table_foreach_remove(scanner->processes, forget_if_quiet, &visit);
		scanner->swept_ns = scan->now_ns;
	}
}
