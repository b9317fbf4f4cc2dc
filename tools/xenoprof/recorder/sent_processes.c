// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/sent_processes.h"

#include "util/compare.h"

#define SWEEP_INTERVAL_NS 10000000000
#define MAX_WAITING_ADDRESSES (4 << 20)

/* The mappings that one stack hits can be nested this deep. */
#define MAX_PASSES 4

struct hit {
	uint64_t time_ns;
	uint64_t ip;
	uint32_t pid;
	uint32_t first, count; /* Its callers in user space: a range in sent_processes.addresses. */
	bool is_user;
};

/* One process, as its provider has it and as the session does.  Either may be NULL. */
struct process_pair {
	const struct process *real, *sent;
};

struct sent_processes {
	struct session_output output;
	struct sent_code *code;
	GArray *hits, *addresses;

	/* What a reader will make of the events so far.  Its times are the session's. */
	struct process_table *table;
	GHashTable *pids; /* The pids that are alive in table. */
	uint64_t swept_ns;
};

static void send_event(struct sent_processes *sent, struct process_event event)
{
	process_table_apply(sent->table, &event);
	put_process_event(sent->output.stream, sent->output.key, &event);
}

struct sent_processes *sent_processes_create(struct session_output output, struct sent_code *code)
{
	struct sent_processes *sent = g_new(struct sent_processes, 1);

	*sent = (struct sent_processes){ output,
					 code,
					 g_array_new(false, false, sizeof(struct hit)),
					 g_array_new(false, false, sizeof(uint64_t)),
					 process_table_create(),
					 g_hash_table_new(NULL, NULL),
					 output.epoch_ns };

	/* Any such record tells a reader that the domain's processes are known. */
	send_event(sent, (struct process_event){ .change = PROCESSES_UNKNOWN });
	return sent;
}

void sent_processes_destroy(struct sent_processes *sent)
{
	g_hash_table_unref(sent->pids);
	process_table_destroy(sent->table);
	g_array_unref(sent->addresses);
	g_array_unref(sent->hits);
	g_free(sent);
}

void sent_processes_note(struct sent_processes *sent, const struct sample *sample)
{
	struct hit hit = { sample->time_ns, sample->ip, sample->pid, sent->addresses->len,
			   .is_user = sample->mode == MODE_USER };

	for (unsigned int i = 0; i < sample->depth; i++)
		if (sample->stack[i].mode == MODE_USER)
			g_array_append_vals(sent->addresses, &sample->stack[i].ip, 1);
	hit.count = sent->addresses->len - hit.first;
	g_array_append_val(sent->hits, hit);
}

static void send_gone(struct sent_processes *sent, uint32_t pid, uint64_t time_ns)
{
	send_event(sent, (struct process_event){
				 .change = PROCESS_GONE, .pid = pid, .time_ns = time_ns });
}

/* Returns the process as the session has it, or NULL if it is unknown. */
static const struct process *send_process(struct sent_processes *sent, const struct process *real,
					  uint32_t pid, uint64_t time_ns)
{
	const struct process *known = find_process(sent->table, pid, time_ns);
	uint64_t from_ns = real ? session_time(&sent->output, real->from_ns) : 0;

	if (!real) {
		if (known)
			send_gone(sent, pid, time_ns);
		return NULL;
	}
	if (known && known->from_ns >= from_ns && !g_strcmp0(known->name, real->name) &&
	    !g_strcmp0(known->container, real->container))
		return known;
	send_event(sent, (struct process_event){ PROCESS_BEGINS, pid, .time_ns = from_ns,
						 .name = real->name,
						 .container = real->container ?: "" });
	g_hash_table_add(sent->pids, GUINT_TO_POINTER(pid));
	return find_process(sent->table, pid, time_ns);
}

/*
 * The mapping takes effect at this hit, so that it hides no mapping of an earlier hit.  Returns
 * whether it was new.
 */
static bool send_mapping(struct sent_processes *sent, struct process_pair process,
			 const struct hit *hit, uint64_t address)
{
	uint64_t time_ns = session_time(&sent->output, hit->time_ns);
	const struct mapping *found = find_mapping(process.real, address, hit->time_ns), *known;
	struct mapping mapping;

	if (!found)
		return false;
	mapping = *found;
	if (found->program)
		mapping.program =
			sent_code_hit_program(sent->code, found->program, address - found->bias);
	known = find_mapping(process.sent, address, time_ns);
	if (known && known->program == mapping.program && known->bias == mapping.bias)
		return false;
	send_event(sent, (struct process_event){ PROCESS_MAPS, hit->pid, .time_ns = time_ns,
						 .mapping = mapping });
	return true;
}

/* @process comes in as the last hit's, since hits come in runs of one process. */
static void send_hit(struct sent_processes *sent, const struct provider *provider,
		     const struct hit *hit, struct process_pair *process)
{
	const struct process *real = NULL;
	bool has_changed = true;

	if (provider && provider->processes && !provider_is_behind(provider, hit->time_ns))
		real = find_process(provider->processes, hit->pid, hit->time_ns);
	if (real != process->real || !process->sent)
		process->sent = send_process(sent, real, hit->pid,
					     session_time(&sent->output, hit->time_ns));
	process->real = real;

	/*
	 * A mapping that is sent can cover another of the same stack, which must then be sent
	 * again.
	 */
	for (int pass = 0; process->sent && has_changed && pass < MAX_PASSES; pass++) {
		has_changed = hit->is_user && send_mapping(sent, *process, hit, hit->ip);
		for (uint32_t i = 0; i < hit->count; i++)
			has_changed |= send_mapping(
				sent, *process, hit,
				g_array_index(sent->addresses, uint64_t, hit->first + i));
	}
}

/* Sends the exits of processes that have ended, so that both we and a live view can forget them. */
static void sweep(struct sent_processes *sent, const struct provider *provider, uint64_t time_ns)
{
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, sent->pids);
	for (void *pid; g_hash_table_iter_next(&iterator, &pid, NULL);) {
		if (provider && provider->processes &&
		    find_process(provider->processes, GPOINTER_TO_UINT(pid), time_ns))
			continue;
		send_gone(sent, GPOINTER_TO_UINT(pid), session_time(&sent->output, time_ns) + 1);
		g_hash_table_iter_remove(&iterator);
	}
	process_table_prune(sent->table, session_time(&sent->output, time_ns));
	sent->swept_ns = time_ns;
}

static int compare_times(const void *left, const void *right)
{
	return compare_numbers(((const struct hit *)left)->time_ns,
			       ((const struct hit *)right)->time_ns);
}

/* The hits of one vCPU mostly come in order, and a sort would be a quarter of their cost. */
static void sort_hits(GArray *hits)
{
	for (size_t i = 1; i < hits->len; i++) {
		if (compare_times(&g_array_index(hits, struct hit, i - 1),
				  &g_array_index(hits, struct hit, i)) > 0) {
			g_array_sort(hits, compare_times);
			return;
		}
	}
}

static void forget_hits(struct sent_processes *sent, size_t count)
{
	g_autoptr(GArray) old = sent->addresses;

	sent->addresses = g_array_new(false, false, sizeof(uint64_t));
	g_array_remove_range(sent->hits, 0, count);
	for (size_t i = 0; i < sent->hits->len; i++) {
		struct hit *hit = &g_array_index(sent->hits, struct hit, i);

		if (hit->count)
			g_array_append_vals(sent->addresses,
					    &g_array_index(old, uint64_t, hit->first), hit->count);
		hit->first = sent->addresses->len - hit->count;
	}
}

static bool has_hit_by(const struct sent_processes *sent, uint64_t time_ns)
{
	for (size_t i = 0; i < sent->hits->len; i++)
		if (g_array_index(sent->hits, struct hit, i).time_ns <= time_ns)
			return true;
	return false;
}

void sent_processes_work(struct sent_processes *sent, const struct provider *provider,
			 uint64_t horizon_ns, uint64_t overdue_ns)
{
	struct process_pair process = {};
	size_t done = 0;

	if (provider && (provider->is_open || !provider->processes))
		horizon_ns = MIN(horizon_ns, provider->reported_until_ns);
	horizon_ns = MAX(horizon_ns, overdue_ns);
	if (sent->addresses->len + sent->hits->len > MAX_WAITING_ADDRESSES)
		horizon_ns = TIME_FOREVER;

	/*
	 * Send in time order, since a reader cannot insert a process before a later one with its
	 * pid.
	 */
	if (has_hit_by(sent, horizon_ns)) {
		sort_hits(sent->hits);
		while (done < sent->hits->len &&
		       g_array_index(sent->hits, struct hit, done).time_ns <= horizon_ns)
			send_hit(sent, provider, &g_array_index(sent->hits, struct hit, done++),
				 &process);
		forget_hits(sent, done);
	}
	if (horizon_ns != TIME_FOREVER && horizon_ns > sent->swept_ns + SWEEP_INTERVAL_NS)
		sweep(sent, provider, horizon_ns);
}
