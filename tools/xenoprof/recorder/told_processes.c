// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/told_processes.h"

#include "util/compare.h"

#define SWEEP_INTERVAL_NS 10000000000
#define MAX_WAITING_ADDRESSES (4 << 20)

/* The mappings that one stack hits can be nested this deep. */
#define MAX_PASSES 4

struct hit {
	uint64_t time_ns;
	uint32_t pid;
	uint32_t first, count; /* A range in sent_processes.addresses. */
};

struct told_processes {
	struct outlet outlet;
	struct told_code *code;
	GArray *hits, *addresses;

	/* What a reader will make of the events so far.  Its times are the session's. */
	struct process_table *table;
	GHashTable *pids; /* The pids that are alive in table. */
	uint64_t swept_ns;
};

static void tell(struct told_processes *told, struct process_event event)
{
	process_table_apply(told->table, &event);
	put_process_event(told->outlet.stream, told->outlet.key, &event);
}

struct told_processes *told_processes_create(struct outlet outlet, struct told_code *code)
{
	struct told_processes *told = g_new(struct told_processes, 1);

	*told = (struct told_processes){ outlet,
					 code,
					 g_array_new(false, false, sizeof(struct hit)),
					 g_array_new(false, false, sizeof(uint64_t)),
					 process_table_create(),
					 g_hash_table_new(NULL, NULL),
					 outlet.epoch_ns };

	/* Any such record tells a reader that the domain's processes are known. */
	tell(told, (struct process_event){ .change = PROCESSES_UNKNOWN });
	return told;
}

void told_processes_destroy(struct told_processes *told)
{
	g_hash_table_unref(told->pids);
	process_table_destroy(told->table);
	g_array_unref(told->addresses);
	g_array_unref(told->hits);
	g_free(told);
}

void told_processes_note(struct told_processes *told, const struct sample *sample)
{
	struct hit hit = { sample->time_ns, sample->pid, told->addresses->len, 0 };

	if (sample->mode == MODE_USER)
		g_array_append_vals(told->addresses, &sample->ip, 1);
	for (unsigned int i = 0; i < sample->depth; i++)
		if (sample->stack[i].mode == MODE_USER)
			g_array_append_vals(told->addresses, &sample->stack[i].ip, 1);
	hit.count = told->addresses->len - hit.first;
	g_array_append_val(told->hits, hit);
}

static void tell_gone(struct told_processes *told, uint32_t pid, uint64_t time_ns)
{
	tell(told,
	     (struct process_event){ .change = PROCESS_GONE, .pid = pid, .time_ns = time_ns });
}

/* Returns the process as the session has it, or NULL if it is unknown. */
static const struct process *tell_process(struct told_processes *told, const struct process *real,
					  uint32_t pid, uint64_t time_ns)
{
	const struct process *known = find_process(told->table, pid, time_ns);
	uint64_t from_ns = real ? session_time(&told->outlet, real->from_ns) : 0;

	if (!real) {
		if (known)
			tell_gone(told, pid, time_ns);
		return NULL;
	}
	if (known && known->from_ns >= from_ns && !g_strcmp0(known->name, real->name) &&
	    !g_strcmp0(known->container, real->container))
		return known;
	tell(told,
	     (struct process_event){ PROCESS_BEGINS, pid, .time_ns = from_ns, .name = real->name,
				     .container = real->container ?: "" });
	g_hash_table_add(told->pids, GUINT_TO_POINTER(pid));
	return find_process(told->table, pid, time_ns);
}

/*
 * The mapping takes effect at this hit, so that it hides no mapping of an earlier hit.  Returns
 * whether it was new.
 */
static bool tell_mapping(struct told_processes *told, const struct process *real,
			 const struct process *process, const struct hit *hit, uint64_t address)
{
	uint64_t time_ns = session_time(&told->outlet, hit->time_ns);
	const struct mapping *found = find_mapping(real, address, hit->time_ns), *known;
	struct mapping mapping;

	if (!found)
		return false;
	mapping = *found;
	if (found->program)
		mapping.program =
			told_code_hit_program(told->code, found->program, address - found->bias);
	known = find_mapping(process, address, time_ns);
	if (known && known->program == mapping.program && known->bias == mapping.bias)
		return false;
	tell(told, (struct process_event){ PROCESS_MAPS, hit->pid, .time_ns = time_ns,
					   .mapping = mapping });
	return true;
}

static void tell_hit(struct told_processes *told, const struct provider *provider,
		     const struct hit *hit)
{
	const struct process *real = NULL, *process;
	bool has_changed = true;

	if (provider && provider->processes && !provider_is_behind(provider, hit->time_ns))
		real = find_process(provider->processes, hit->pid, hit->time_ns);
	process = tell_process(told, real, hit->pid, session_time(&told->outlet, hit->time_ns));

	/*
	 * A mapping that is sent can cover another of the same stack, which must then be sent
	 * again.
	 */
	for (int pass = 0; process && has_changed && pass < MAX_PASSES; pass++) {
		has_changed = false;
		for (uint32_t i = 0; i < hit->count; i++)
			has_changed |= tell_mapping(
				told, real, process, hit,
				g_array_index(told->addresses, uint64_t, hit->first + i));
	}
}

/* Sends the exits of processes that have ended, so that both we and a live view can forget them. */
static void sweep(struct told_processes *told, const struct provider *provider, uint64_t time_ns)
{
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, told->pids);
	for (void *pid; g_hash_table_iter_next(&iterator, &pid, NULL);) {
		if (provider && provider->processes &&
		    find_process(provider->processes, GPOINTER_TO_UINT(pid), time_ns))
			continue;
		tell_gone(told, GPOINTER_TO_UINT(pid), session_time(&told->outlet, time_ns) + 1);
		g_hash_table_iter_remove(&iterator);
	}
	process_table_prune(told->table, session_time(&told->outlet, time_ns));
	told->swept_ns = time_ns;
}

static int compare_times(const void *left, const void *right)
{
	return compare_numbers(((const struct hit *)left)->time_ns,
			       ((const struct hit *)right)->time_ns);
}

static void forget_hits(struct told_processes *told, size_t count)
{
	g_autoptr(GArray) old = told->addresses;

	told->addresses = g_array_new(false, false, sizeof(uint64_t));
	g_array_remove_range(told->hits, 0, count);
	for (size_t i = 0; i < told->hits->len; i++) {
		struct hit *hit = &g_array_index(told->hits, struct hit, i);

		if (hit->count)
			g_array_append_vals(told->addresses,
					    &g_array_index(old, uint64_t, hit->first), hit->count);
		hit->first = told->addresses->len - hit->count;
	}
}

static bool has_hit_by(const struct told_processes *told, uint64_t time_ns)
{
	for (size_t i = 0; i < told->hits->len; i++)
		if (g_array_index(told->hits, struct hit, i).time_ns <= time_ns)
			return true;
	return false;
}

void told_processes_work(struct told_processes *told, const struct provider *provider,
			 uint64_t horizon_ns, uint64_t overdue_ns)
{
	size_t done = 0;

	if (provider && (provider->is_open || !provider->processes))
		horizon_ns = MIN(horizon_ns, provider->told_until_ns);
	horizon_ns = MAX(horizon_ns, overdue_ns);
	if (told->addresses->len + told->hits->len > MAX_WAITING_ADDRESSES)
		horizon_ns = TIME_FOREVER;

	/*
	 * Send in time order, since a reader cannot insert a process before a later one with its
	 * pid.
	 */
	if (has_hit_by(told, horizon_ns)) {
		g_array_sort(told->hits, compare_times);
		while (done < told->hits->len &&
		       g_array_index(told->hits, struct hit, done).time_ns <= horizon_ns)
			tell_hit(told, provider, &g_array_index(told->hits, struct hit, done++));
		forget_hits(told, done);
	}
	if (horizon_ns != TIME_FOREVER && horizon_ns > told->swept_ns + SWEEP_INTERVAL_NS)
		sweep(told, provider, horizon_ns);
}
