// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/processes.h"

/*
 * A guest must not make a look-up slow.  No number of mappings takes this many steps, but a long
 * chain of forks without an exec can, and then the oldest ancestors' mappings are not found.
 */
#define MAX_STEPS 8192

const char *const process_change_names[NR_PROCESS_CHANGES] = { "exec", "fork", "rename",
							       "map",  "exit", "unknown" };

struct address_space {
	struct process_table *table;
	unsigned int references;
	/* This space inherits the parent's mappings, as of the fork. */
	struct address_space *parent;
	struct log_moment forked; /* In the parent's log. */
	struct mapping_log *log; /* NULL until it has a mapping of its own. */
};

/*
 * The processes of one pid, sorted by time.  Most pids have few, and a GPtrArray would begin with
 * room for 16.
 */
struct pid_history {
	uint32_t count, capacity;
	struct process *at[];
};

struct process_table {
	GHashTable *by_pid; /* Of struct pid_history. */
	GHashTable *names;
	GArray *unknown_times; /* The times of PROCESSES_UNKNOWN events, sorted. */
	size_t size;
};

static size_t count_mappings(const struct address_space *space)
{
	return space ? mapping_log_size(space->log) : 0;
}

static struct address_space *space_ref(struct address_space *space)
{
	if (space)
		space->references++;
	return space;
}

static struct address_space *space_create(struct process_table *table, struct address_space *parent,
					  uint64_t time_ns)
{
	struct address_space space = {
		table, 1, space_ref(parent), { time_ns, count_mappings(parent) }, NULL
	};

	return g_memdup2(&space, sizeof(space));
}

static void add_mapping(struct address_space *space, const struct mapping *mapping)
{
	space->log = mapping_log_add(space->log, mapping);
	space->table->size++;
}

static void destroy_process(struct process *process)
{
	for (struct address_space *space = process->space, *parent; space && !--space->references;
	     space = parent) {
		parent = space->parent;
		space->table->size -= count_mappings(space) + 1;
		mapping_log_destroy(space->log);
		g_free(space);
	}
	g_free(process);
}

/* @history may be NULL, and may be reallocated. */
static struct pid_history *append_process(struct pid_history *history, struct process *process)
{
	uint32_t count = history ? history->count : 0;

	if (!history || count == history->capacity) {
		history = g_realloc(history,
				    sizeof(*history) + (2 * count + 2) * sizeof(*history->at));
		history->capacity = 2 * count + 2;
	}
	history->at[count] = process;
	history->count = count + 1;
	return history;
}

static void drop_oldest(struct pid_history *history, size_t oldest)
{
	for (size_t i = 0; i < oldest; i++)
		destroy_process(history->at[i]);
	history->count -= oldest;
	memmove(history->at, history->at + oldest, history->count * sizeof(*history->at));
}

static void destroy_history(G_GNUC_UNUSED void *pid, void *data, G_GNUC_UNUSED void *context)
{
	struct pid_history *history = data;

	drop_oldest(history, history->count);
	g_free(history);
}

struct process_table *process_table_create(void)
{
	struct process_table *table = g_new0(struct process_table, 1);

	table->by_pid = g_hash_table_new(NULL, NULL);
	table->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	table->unknown_times = g_array_new(false, false, sizeof(uint64_t));
	return table;
}

void process_table_destroy(struct process_table *table)
{
	if (!table)
		return;
	g_hash_table_foreach(table->by_pid, destroy_history, NULL);
	g_hash_table_unref(table->by_pid);
	g_hash_table_unref(table->names);
	g_array_unref(table->unknown_times);
	g_free(table);
}

void process_table_empty(struct process_table *table)
{
	g_hash_table_foreach(table->by_pid, destroy_history, NULL);
	g_hash_table_remove_all(table->by_pid);
	g_array_set_size(table->unknown_times, 0);
	table->size = 0;
}

size_t process_table_size(const struct process_table *table)
{
	return table->size + g_hash_table_size(table->names) + table->unknown_times->len;
}

static size_t count_begun(const struct pid_history *history, uint64_t time_ns)
{
	size_t low = 0, high = history->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (history->at[middle]->from_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct process *find_process(const struct process_table *table, uint32_t pid,
				   uint64_t time_ns)
{
	const struct pid_history *history =
		g_hash_table_lookup(table->by_pid, GUINT_TO_POINTER(pid));
	size_t begun = history ? count_begun(history, time_ns) : 0;
	const struct process *process = begun ? history->at[begun - 1] : NULL;

	return process && process->space &&
			       process->from_ns >= last_time_by(table->unknown_times, time_ns) ?
		       process :
		       NULL;
}

static const char *keep_name(struct process_table *table, const char *name)
{
	char *copy = g_strndup(name, PROCESS_NAME_MAX);
	const char *kept = g_hash_table_lookup(table->names, copy);

	if (kept)
		g_free(copy);
	else
		g_hash_table_add(table->names, copy);
	return kept ?: copy;
}

static const struct process *begin_process(struct process_table *table,
					   const struct process_event *event,
					   const struct process *before,
					   struct address_space *space)
{
	struct pid_history *history =
		g_hash_table_lookup(table->by_pid, GUINT_TO_POINTER(event->pid));
	struct process *process = g_new(struct process, 1);

	*process = (struct process){ event->pid, event->time_ns, before ? before->name : NULL,
				     space, before ? before->container : NULL };
	if (event->change == PROCESS_BEGINS)
		process->name = NULL;
	if (event->container)
		process->container = *event->container ? keep_name(table, event->container) : NULL;
	if (event->name)
		process->name = keep_name(table, event->name);
	/*
	 * Inserting in order would be quadratic, so an event that arrives late takes effect late.
	 */
	if (history)
		process->from_ns = MAX(process->from_ns, history->at[history->count - 1]->from_ns);
	g_hash_table_insert(table->by_pid, GUINT_TO_POINTER(event->pid),
			    append_process(history, process));
	table->size += 1 + (space && space->references == 1);
	return process;
}

/*
 * A change from just before an agent's scan is reported after the scan, and applies to the process
 * that the scan found.
 */
static uint64_t effective_time(const struct process_table *table, const struct process_event *event)
{
	const struct pid_history *history;

	if ((event->change != PROCESS_MAPS && event->change != PROCESS_RENAMED) ||
	    find_process(table, event->pid, event->time_ns))
		return event->time_ns;
	history = g_hash_table_lookup(table->by_pid, GUINT_TO_POINTER(event->pid));
	return history ? MAX(event->time_ns, history->at[history->count - 1]->from_ns) :
			 event->time_ns;
}

void process_table_apply(struct process_table *table, const struct process_event *event)
{
	uint64_t time_ns = effective_time(table, event);
	const struct process *known = find_process(
		table, event->change == PROCESS_FORKED ? event->parent : event->pid, time_ns);
	struct mapping mapping = event->mapping;

	switch (event->change) {
	case PROCESS_BEGINS:
		begin_process(table, event, known, space_create(table, NULL, 0));
		break;
	case PROCESS_FORKED:
		begin_process(table, event, known,
			      space_create(table, known ? known->space : NULL, time_ns));
		break;
	case PROCESS_RENAMED:
		begin_process(table, event, known,
			      known ? space_ref(known->space) : space_create(table, NULL, 0));
		break;
	case PROCESS_MAPS:
		known = known ?: begin_process(table, event, NULL, space_create(table, NULL, 0));
		mapping.from_ns = time_ns;
		add_mapping(known->space, &mapping);
		break;
	case PROCESS_GONE:
		begin_process(table, event, NULL, NULL);
		break;
	default:
		if (time_ns > last_time_by(table->unknown_times, TIME_FOREVER))
			g_array_append_val(table->unknown_times, time_ns);
	}
}

void process_table_prune(struct process_table *table, uint64_t time_ns)
{
	GHashTableIter iterator;
	void *pid, *value;

	g_hash_table_iter_init(&iterator, table->by_pid);
	while (g_hash_table_iter_next(&iterator, &pid, &value)) {
		struct pid_history *history = value;
		size_t over = count_begun(history, time_ns) -
			      !!find_process(table, GPOINTER_TO_UINT(pid), time_ns);

		table->size -= over;
		drop_oldest(history, over);
		if (!history->count) {
			g_hash_table_iter_remove(&iterator);
			g_free(history);
		}
	}
}

const struct mapping *find_mapping(const struct process *process, uint64_t address,
				   uint64_t time_ns)
{
	const struct address_space *space = process ? process->space : NULL;
	struct log_moment moment = { time_ns, SIZE_MAX };
	const struct mapping *mapping = NULL;

	for (size_t steps = MAX_STEPS; space && !mapping && steps--; space = space->parent) {
		mapping = mapping_log_find(space->log, address, moment, &steps);
		moment = space->forked;
	}
	return mapping;
}

void visit_mappings(const struct process *process, uint64_t time_ns,
		    void (*visit)(void *context, const struct mapping *mapping), void *context)
{
	struct log_moment moment = { time_ns, SIZE_MAX };

	for (const struct address_space *space = process->space; space; space = space->parent) {
		mapping_log_visit(space->log, moment, visit, context);
		moment = space->forked;
	}
}
