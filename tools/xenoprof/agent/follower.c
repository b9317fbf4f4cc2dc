// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/follower.h"

#include <errno.h>
#include <signal.h>

#include "agent/jit.h"
#include "agent/programs.h"

struct follower {
	struct follower_options options;
	uint64_t invitation, clock_offset;
	bool with_rules;
	uint32_t nr_vcpus;
	uint64_t *positions;

	/* Already read, but newer than the last step, so not handled yet. */
	GArray *samples, *events;

	struct task_feed *feed; /* NULL if it has to be opened again. */
	uint64_t time_ns;
	struct process_table *processes;
	GHashTable *parents; /* By pid. */
	GHashTable *exiting; /* Pids whose first thread has ended. */
	struct programs *programs;
	struct jit_maps *jit;
};

static uint64_t since_epoch(const struct follower *follower, uint64_t xen_ns)
{
	return MAX((int64_t)(xen_ns - follower->options.epoch_ns), 0);
}

static struct task_event *event_at(const GArray *events, size_t i)
{
	return &g_array_index(events, struct task_event, i);
}

static struct search_pids search_pids_of(const struct follower *follower, uint32_t pid)
{
	struct search_pids via = { { pid } };

	for (size_t i = 1; i < G_N_ELEMENTS(via.pids); i++)
		via.pids[i] = GPOINTER_TO_UINT(
			g_hash_table_lookup(follower->parents, GUINT_TO_POINTER(via.pids[i - 1])));
	return via;
}

static void note(struct follower *follower, const struct process_event *event)
{
	process_table_apply(follower->processes, event);
	put_process_event(follower->options.stream, OWN_KEY, event);
}

static void apply(struct follower *follower, struct task_event *task)
{
	struct process_event *event = &task->event;
	void *pid = GUINT_TO_POINTER(event->pid);
	g_autofree char *container = NULL;
	const struct mapping *known;

	event->time_ns = MAX(since_epoch(follower, event->time_ns + follower->clock_offset),
			     follower->time_ns);
	switch (event->change) {
	case PROCESS_GONE:
		g_hash_table_add(follower->exiting, pid);
		return;
	case PROCESS_FORKED:
		g_hash_table_remove(follower->exiting, pid);
		g_hash_table_insert(follower->parents, pid, GUINT_TO_POINTER(event->parent));
		jit_maps_forget(follower->jit, event->pid);
		break;
	case PROCESS_MAPS:
		programs_identify(follower->programs, task, search_pids_of(follower, event->pid));
		/* A runtime makes the same pages executable again and again. */
		known = find_mapping(find_process(follower->processes, event->pid, event->time_ns),
				     event->mapping.start, event->time_ns);
		if (known && known->program == event->mapping.program &&
		    known->bias == event->mapping.bias && known->end >= event->mapping.end &&
		    is_anonymous(follower->programs, known->program))
			return;
		break;
	default:
		event->name = task->text;
		if (event->change == PROCESS_BEGINS)
			event->container = container = find_container(event->pid);
	}
	note(follower, event);
}

static int compare_times(const void *left, const void *right)
{
	uint64_t a = ((const struct task_event *)left)->event.time_ns;
	uint64_t b = ((const struct task_event *)right)->event.time_ns;

	return (a > b) - (a < b);
}

/*
 * The scan of /proc takes time, so it would show a process that began meanwhile as if it had always
 * been there.  The feed's events correct for that.
 */
static void add_existing_processes(struct follower *follower, uint64_t local_ns)
{
	g_autoptr(GHashTable) execed = g_hash_table_new(NULL, NULL),
			      scanned = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) present = task_events_create();
	GArray *events = follower->events;

	scan_processes(present, local_ns);
	task_feed_read(follower->feed, events);

	for (size_t i = 0; i < events->len; i++)
		if (event_at(events, i)->event.change == PROCESS_BEGINS)
			g_hash_table_add(execed, GUINT_TO_POINTER(event_at(events, i)->event.pid));
	for (size_t i = 0; i < present->len; i++) {
		void *pid = GUINT_TO_POINTER(event_at(present, i)->event.pid);

		if (!g_hash_table_contains(execed, pid)) {
			g_hash_table_add(scanned, pid);
			apply(follower, event_at(present, i));
		}
	}
	for (size_t i = events->len; i--;)
		if (event_at(events, i)->event.change == PROCESS_FORKED &&
		    g_hash_table_contains(scanned,
					  GUINT_TO_POINTER(event_at(events, i)->event.pid)))
			g_array_remove_index(events, i);
}

static bool read_samples(struct follower *follower, uint64_t *missed)
{
	for (uint32_t vcpu = 0; vcpu < follower->nr_vcpus; vcpu++) {
		g_autoptr(GArray) read =
			g_array_new(false, false, sizeof(struct xenoprof2_guest_sample));
		uint64_t *position = &follower->positions[vcpu], before = *position;

		if (driver_read(follower->options.driver, follower->invitation, vcpu, position,
				read))
			return false;
		if (before != UINT64_MAX)
			*missed += *position - before - read->len;

		for (size_t i = 0; i < read->len; i++) {
			const struct xenoprof2_guest_sample *from =
				&g_array_index(read, struct xenoprof2_guest_sample, i);
			const struct sample sample = {
				.time_ns = since_epoch(follower, from->time),
				.ip = from->ip,
				.period = from->period,
				.domain = OWN_KEY,
				.vcpu = vcpu,
				.cpu = UNKNOWN_ID,
				.pid = from->ids,
				.tid = from->ids >> 32,
				.event = from->event % MAX_EVENTS,
				.mode = from->mode % NR_MODES,
			};

			g_array_append_val(follower->samples, sample);
		}
	}
	return true;
}

struct follower *follower_create(const struct follower_options *options, GError **error)
{
	g_autoptr(Follower) follower = g_new0(struct follower, 1);
	struct xenoprof2_guest_status status;
	uint64_t joined_ns, missed = 0;
	int result = driver_status_and_clock(options->driver, &status, &follower->clock_offset);

	follower->options = *options;
	follower->invitation = status.invitation;
	follower->nr_vcpus = status.nr_vcpus;
	follower->positions = g_new(uint64_t, status.nr_vcpus + 1);
	memset(follower->positions, 0xff, status.nr_vcpus * sizeof(uint64_t));
	follower->samples = g_array_new(false, false, sizeof(struct sample));
	follower->events = task_events_create();
	follower->processes = process_table_create();
	follower->parents = g_hash_table_new(NULL, NULL);
	follower->exiting = g_hash_table_new(NULL, NULL);
	follower->programs = programs_create(options->stream, OWN_KEY);
	follower->jit = jit_maps_create(options->stream, OWN_KEY);

	if (!(follower->feed = task_feed_open(error)))
		return NULL;
	joined_ns = local_clock_ns();
	read_samples(follower, &missed);
	if (result || (result = driver_join(options->driver)))
		return fail_null(error,
				 "cannot join the recording: %s; see whether it has ended in dom0",
				 g_strerror(-result));

	/* This first message tells dom0 that the guest's samples now carry their tasks. */
	stream_flush(options->stream);
	add_existing_processes(follower, joined_ns);
	return g_steal_pointer(&follower);
}

void follower_destroy(struct follower *follower)
{
	if (!follower)
		return;
	process_table_destroy(follower->processes);
	jit_maps_destroy(follower->jit);
	programs_destroy(follower->programs);
	g_hash_table_unref(follower->exiting);
	g_hash_table_unref(follower->parents);
	task_feed_close(follower->feed);
	g_array_unref(follower->events);
	g_array_unref(follower->samples);
	g_free(follower->positions);
	g_free(follower);
}

static void apply_events(struct follower *follower, uint64_t local_ns)
{
	GArray *events = follower->events;
	size_t done = 0;

	/*
	 * After a gap in the feed, any process may run another program, so all are scanned again.
	 */
	if (!follower->feed || !task_feed_read(follower->feed, events)) {
		note(follower, &(struct process_event){ .change = PROCESSES_UNKNOWN,
							.time_ns = follower->time_ns + 1 });
		g_array_set_size(events, 0);
		g_hash_table_remove_all(follower->parents);
		task_feed_close(follower->feed);
		if ((follower->feed = task_feed_open(NULL)))
			add_existing_processes(follower, local_clock_ns());
	}

	g_array_sort(events, compare_times);
	for (; done < events->len && event_at(events, done)->event.time_ns <= local_ns; done++)
		apply(follower, event_at(events, done));
	g_array_remove_range(events, 0, done);
}

struct hit {
	struct follower *follower;
	const struct process *process;
	GHashTable *seen; /* In this step: processes, and mappings of generated code. */
};

static void describe(void *context, const struct mapping *mapping)
{
	const struct hit *hit = context;

	programs_describe(hit->follower->programs, mapping,
			  search_pids_of(hit->follower, hit->process->pid),
			  hit->follower->with_rules);
}

/* A runtime's perf map is looked for only once a sample hits its generated code. */
static void name_generated_code(const struct hit *hit, const struct mapping *mapping)
{
	struct process_event event = { .change = PROCESS_MAPS,
				       .pid = hit->process->pid,
				       .time_ns = MAX(mapping->from_ns, hit->process->from_ns),
				       .mapping = *mapping };

	if (g_hash_table_add(hit->seen, GSIZE_TO_POINTER(mapping->start + event.pid * 2 + 1)) &&
	    (event.mapping.program = jit_maps_find(hit->follower->jit, event.pid)))
		note(hit->follower, &event);
}

static void handle_samples(struct follower *follower, uint64_t until_ns)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *samples = follower->samples;
	size_t kept = 0;

	for (size_t i = 0; i < samples->len; i++) {
		const struct sample *sample = &g_array_index(samples, struct sample, i);
		struct hit hit = { follower,
				   find_process(follower->processes, sample->pid, sample->time_ns),
				   seen };
		const struct mapping *mapping;

		if (sample->time_ns > until_ns) {
			g_array_index(samples, struct sample, kept++) = *sample;
			continue;
		}
		if (follower->options.visit)
			follower->options.visit(follower->options.context, sample);

		/*
		 * Skip our own processes, or the profiler's main work would be reading its own
		 * libraries.
		 */
		if (hit.process && !g_strcmp0(hit.process->name, OWN_PROCESS_NAME))
			continue;

		/*
		 * Only dom0 sees the callers, which can be in any program that the process has
		 * mapped.
		 */
		if (hit.process && follower->with_rules &&
		    g_hash_table_add(seen, (void *)hit.process))
			visit_mappings(hit.process, until_ns, describe, &hit);

		mapping = sample->mode == MODE_USER ?
				  find_mapping(hit.process, sample->ip, sample->time_ns) :
				  NULL;
		if (mapping && is_anonymous(follower->programs, mapping->program))
			name_generated_code(&hit, mapping);
		else if (mapping)
			describe(&hit, mapping);
	}
	g_array_set_size(samples, kept);
}

static gboolean forget_if_gone(void *key, G_GNUC_UNUSED void *value, void *context)
{
	struct follower *follower = context;
	uint32_t pid = GPOINTER_TO_UINT(key);

	if (!kill(pid, 0) || errno != ESRCH)
		return false;
	note(follower, &(struct process_event){ .change = PROCESS_GONE,
						.pid = pid,
						.time_ns = follower->time_ns + 1 });
	jit_maps_forget(follower->jit, pid);
	g_hash_table_remove(follower->parents, key);
	return true;
}

bool follower_step(struct follower *follower, bool is_last, struct progress *progress)
{
	struct xenoprof2_guest_status status;
	uint64_t now_ns;

	if (driver_status_and_clock(follower->options.driver, &status, &follower->clock_offset) ||
	    status.invitation != follower->invitation || !read_samples(follower, &progress->missed))
		return false;

	now_ns = since_epoch(follower, status.now);
	follower->with_rules =
		follower->options.sends_rules && status.terms.flags & XENOPROF2_TERMS_STACKS;
	apply_events(follower, status.now - follower->clock_offset);
	handle_samples(follower, now_ns);
	jit_maps_refresh(follower->jit, is_last || status.terms.flags & (XENOPROF2_TERMS_STOPPED |
									 XENOPROF2_TERMS_URGENT));

	follower->time_ns = progress->time_ns = now_ns;
	g_hash_table_foreach_remove(follower->exiting, forget_if_gone, follower);
	process_table_prune(follower->processes, now_ns);
	progress->flags = status.terms.flags;
	progress->rate = status.terms.rate;
	return true;
}
