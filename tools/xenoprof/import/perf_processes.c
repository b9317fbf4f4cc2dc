// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_processes.h"

#include "util/dictionary.h"

struct perf_processes {
	struct perf_programs *programs;
	GArray *events;
	GStringChunk *names;
	bool has_too_many;
	struct process_table *table;
	GHashTable *last_seen; /* By pid: the time of its latest sample or record, plus 1. */
	struct dictionary *in_vcpus; /* The mappings that vCPUs' threads ran in. */
};

struct perf_processes *perf_processes_create(struct perf_programs *programs)
{
	struct perf_processes *processes = g_new0(struct perf_processes, 1);

	processes->programs = programs;
	processes->events = g_array_new(false, false, sizeof(struct process_event));
	processes->names = g_string_chunk_new(4096);
	processes->table = process_table_create();
	processes->last_seen = g_hash_table_new(NULL, NULL);
	processes->in_vcpus = dictionary_create(sizeof(struct mapping));
	perf_processes_add(processes, (struct process_event){ .change = PROCESS_BEGINS,
							      .name = IDLE_PROCESS_NAME });
	return processes;
}

void perf_processes_destroy(struct perf_processes *processes)
{
	dictionary_destroy(processes->in_vcpus);
	g_hash_table_unref(processes->last_seen);
	process_table_destroy(processes->table);
	g_string_chunk_free(processes->names);
	g_array_unref(processes->events);
	g_free(processes);
}

void perf_processes_add(struct perf_processes *processes, struct process_event event)
{
	processes->has_too_many |= processes->events->len == MAX_PROCESS_EVENTS;
	if (processes->has_too_many || event.pid == UNKNOWN_ID || event.parent == UNKNOWN_ID)
		return;
	event.name = keep_process_name(processes->names, event.name);
	g_array_append_val(processes->events, event);
}

static struct process_event *event_at(const struct perf_processes *processes, size_t i)
{
	return &g_array_index(processes->events, struct process_event, i);
}

static int compare_times(const void *left, const void *right)
{
	const struct process_event *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static uint64_t last_seen(const struct perf_processes *processes, uint32_t pid)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(processes->last_seen, GUINT_TO_POINTER(pid)));
}

static void note_seen(struct perf_processes *processes, uint32_t pid, uint64_t time_ns)
{
	if (time_ns >= last_seen(processes, pid))
		g_hash_table_insert(processes->last_seen, GUINT_TO_POINTER(pid),
				    GSIZE_TO_POINTER(time_ns + 1));
}

bool perf_processes_settle(struct perf_processes *processes, uint64_t start_ns, GError **error)
{
	if (processes->has_too_many)
		return fail(
			error,
			"it has more than %d records of processes and mappings; record for a shorter time",
			MAX_PROCESS_EVENTS);
	g_array_sort(processes->events, compare_times); /* The sort is stable. */
	for (size_t i = 0; i < processes->events->len; i++) {
		struct process_event *event = event_at(processes, i);

		event->time_ns -= MIN(event->time_ns, start_ns);
		if (event->change == PROCESS_GONE)
			continue;
		process_table_apply(processes->table, event);
		note_seen(processes, event->pid, event->time_ns);
		if (event->change == PROCESS_FORKED)
			note_seen(processes, event->parent, event->time_ns);
	}
	return true;
}

static void hit_frame(struct perf_processes *processes, const struct process *process,
		      struct frame frame, uint64_t time_ns)
{
	const struct mapping *mapping =
		frame.mode == MODE_KERNEL ? NULL : find_mapping(process, frame.ip, time_ns);

	if (!mapping)
		return;
	mapping->program->was_hit = true;
	if (frame.mode == MODE_XEN) {
		const uint64_t key[] = { mapping->start, mapping->bias,
					 (uintptr_t)mapping->program };

		*(struct mapping *)dictionary_get(processes->in_vcpus, key, sizeof(key)) = *mapping;
	}
}

void perf_processes_hit(struct perf_processes *processes, uint32_t pid, const struct sample *sample)
{
	const struct process *process = find_process(processes->table, pid, sample->time_ns);

	if (!process)
		return;
	note_seen(processes, pid, sample->time_ns);
	hit_frame(processes, process, (struct frame){ sample->ip, sample->mode }, sample->time_ns);
	for (unsigned int i = 0; i < sample->depth; i++)
		hit_frame(processes, process, sample->stack[i], sample->time_ns);
}

/*
 * The hypervisor has one address space for all guests, so QEMU's code becomes modules of it.  Where
 * two processes have different code at an address, it gets no name.
 */
static void put_hypervisor_code(const struct perf_processes *processes, struct stream *stream)
{
	const GPtrArray *mappings = processes->in_vcpus->values;

	for (size_t i = 0; i < MIN(mappings->len, MAX_MODULES); i++) {
		const struct mapping *mapping = mappings->pdata[i];
		const struct image *program = mapping->program;
		uint64_t bias = perf_mapping_bias(processes->programs, mapping);
		g_autoptr(Image) image = image_create(IMAGE_MODULE, program->name, program->table,
						      program->base + bias);

		/* A module's start is its address 0, by which source lines are found. */
		image->start =
			program->table->count && bias <= mapping->start ? bias : mapping->start;
		image->end = mapping->end;
		if (image->start == bias) {
			image->file = g_strdup(program->file);
			image->found_by = g_strdup(program->found_by);
			image->build_id =
				program->table->count ? g_strdup(program->build_id) : NULL;
			image->verified = program->verified;
		}
		put_image(stream, XEN_KEY, image);
	}
}

void perf_processes_put(struct perf_processes *processes, struct builder *builder,
			const struct domain *host)
{
	perf_programs_put(processes->programs, builder->stream, host->key);
	put_hypervisor_code(processes, builder->stream);

	for (size_t i = 0; i < processes->events->len; i++) {
		struct process_event *event = event_at(processes, i);

		/* Samples follow an exit, and other threads can outlive the first. */
		if (event->change == PROCESS_GONE)
			event->time_ns = MAX(event->time_ns, last_seen(processes, event->pid));
		else if (event->change == PROCESS_MAPS)
			event->mapping.bias =
				perf_mapping_bias(processes->programs, &event->mapping);
	}
	g_array_sort(processes->events, compare_times);
	for (size_t i = 0; i < processes->events->len; i++) {
		const struct process_event *event = event_at(processes, i);

		if (event->change != PROCESS_MAPS || event->mapping.program->was_hit)
			put_process_event(builder->stream, host->key, event);
	}
}
