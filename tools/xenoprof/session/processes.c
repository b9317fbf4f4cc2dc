// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/processes.h"

/* A guest must not make a look-up slow.  Mappings further back than this are not found. */
#define MAX_STEPS 8192

const char *const process_change_names[NR_PROCESS_CHANGES] = { "exec", "fork", "rename",
							       "map",  "exit", "unknown" };

struct address_space {
	struct process_table *table;
	unsigned int references;
	struct address_space *parent; /* It has that one's mappings, as of the fork. */
	uint64_t forked_ns;
	size_t inherited; /* How many the parent had then, since times can be equal. */
	GArray *mappings;
};

struct process_table {
	GHashTable *by_pid; /* Arrays of processes, in the order of time. */
	GHashTable *names;
	GArray *unknown_times; /* In order. */
	size_t size;
};

static struct address_space *space_ref(struct address_space *space)
{
	if (space)
		space->references++;
	return space;
}

static struct address_space *space_create(struct process_table *table, struct address_space *parent,
					  uint64_t time_ns)
{
	struct address_space space = { table,
				       1,
				       space_ref(parent),
				       time_ns,
				       parent ? parent->mappings->len : 0,
				       g_array_new(false, false, sizeof(struct mapping)) };

	return g_memdup2(&space, sizeof(space));
}

static void destroy_process(void *data)
{
	struct process *process = data;

	for (struct address_space *space = process->space, *parent; space && !--space->references;
	     space = parent) {
		parent = space->parent;
		space->table->size -= space->mappings->len + 1;
		g_array_unref(space->mappings);
		g_free(space);
	}
	g_free(process);
}

struct process_table *process_table_create(void)
{
	struct process_table *table = g_new0(struct process_table, 1);

	table->by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	table->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	table->unknown_times = g_array_new(false, false, sizeof(uint64_t));
	return table;
}

void process_table_destroy(struct process_table *table)
{
	if (!table)
		return;
	g_hash_table_unref(table->by_pid);
	g_hash_table_unref(table->names);
	g_array_unref(table->unknown_times);
	g_free(table);
}

size_t process_table_size(const struct process_table *table)
{
	return table->size + g_hash_table_size(table->names) + table->unknown_times->len;
}

static size_t count_begun(const GPtrArray *lives, uint64_t time_ns)
{
	size_t low = 0, high = lives->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (((const struct process *)lives->pdata[middle])->from_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct process *find_process(const struct process_table *table, uint32_t pid,
				   uint64_t time_ns)
{
	const GPtrArray *lives = g_hash_table_lookup(table->by_pid, GUINT_TO_POINTER(pid));
	size_t begun = lives ? count_begun(lives, time_ns) : 0;
	const struct process *process = begun ? lives->pdata[begun - 1] : NULL;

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

static const struct process *begin_life(struct process_table *table,
					const struct process_event *event,
					const struct process *before, struct address_space *space)
{
	GPtrArray *lives = g_hash_table_lookup(table->by_pid, GUINT_TO_POINTER(event->pid));
	struct process *process = g_new(struct process, 1);

	*process =
		(struct process){ event->pid, event->time_ns, before ? before->name : NULL, space };
	if (event->name)
		process->name = keep_name(table, event->name);
	if (!lives) {
		lives = g_ptr_array_new_with_free_func(destroy_process);
		g_hash_table_insert(table->by_pid, GUINT_TO_POINTER(event->pid), lives);
	}
	/* Inserting would be quadratic, so one that comes late begins late. */
	if (lives->len)
		process->from_ns = MAX(process->from_ns,
				       ((struct process *)lives->pdata[lives->len - 1])->from_ns);
	g_ptr_array_add(lives, process);
	table->size += 1 + (space && space->references == 1);
	return process;
}

void process_table_apply(struct process_table *table, const struct process_event *event)
{
	uint64_t time_ns = event->time_ns;
	const struct process *known = find_process(
		table, event->change == PROCESS_FORKED ? event->parent : event->pid, time_ns);
	struct mapping mapping = event->mapping;

	switch (event->change) {
	case PROCESS_BEGINS:
		begin_life(table, event, NULL, space_create(table, NULL, 0));
		break;
	case PROCESS_FORKED:
		begin_life(table, event, known,
			   space_create(table, known ? known->space : NULL, time_ns));
		break;
	case PROCESS_RENAMED:
		begin_life(table, event, known,
			   known ? space_ref(known->space) : space_create(table, NULL, 0));
		break;
	case PROCESS_MAPS:
		known = known ?: begin_life(table, event, NULL, space_create(table, NULL, 0));
		mapping.from_ns = time_ns;
		g_array_append_val(known->space->mappings, mapping);
		table->size++;
		break;
	case PROCESS_GONE:
		begin_life(table, event, NULL, NULL);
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
		GPtrArray *lives = value;
		size_t over = count_begun(lives, time_ns) -
			      !!find_process(table, GPOINTER_TO_UINT(pid), time_ns);

		table->size -= over;
		g_ptr_array_remove_range(lives, 0, over);
		if (!lives->len)
			g_hash_table_iter_remove(&iterator);
	}
}

/* Goes through a process's mappings, the newest first. */
struct walk {
	const struct address_space *space;
	uint64_t time_ns;
	size_t passed, steps;
	size_t earlier; /* Of those at time_ns, the ones with a lower index count. */
};

static inline const struct mapping *next_mapping(struct walk *walk)
{
	while (walk->space && walk->steps++ < MAX_STEPS) {
		const GArray *mappings = walk->space->mappings;

		if (walk->passed < mappings->len) {
			const struct mapping *mapping = &g_array_index(
				mappings, struct mapping, mappings->len - ++walk->passed);

			if (mapping->from_ns < walk->time_ns ||
			    (mapping->from_ns == walk->time_ns &&
			     mappings->len - walk->passed < walk->earlier))
				return mapping;
		} else {
			walk->time_ns = walk->space->forked_ns;
			walk->earlier = walk->space->inherited;
			walk->space = walk->space->parent;
			walk->passed = 0;
		}
	}
	return NULL;
}

const struct mapping *find_mapping(const struct process *process, uint64_t address,
				   uint64_t time_ns)
{
	struct walk walk = { .space = process ? process->space : NULL,
			     .time_ns = time_ns,
			     .earlier = SIZE_MAX };
	const struct mapping *mapping;

	while ((mapping = next_mapping(&walk)))
		if (address >= mapping->start && address < mapping->end)
			break;
	return mapping;
}

void visit_mappings(const struct process *process, uint64_t time_ns,
		    void (*visit)(void *context, const struct mapping *mapping), void *context)
{
	struct walk walk = { .space = process->space, .time_ns = time_ns, .earlier = SIZE_MAX };

	for (const struct mapping *mapping; (mapping = next_mapping(&walk));)
		visit(context, mapping);
}
