// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/stacks.h"

#define MAX_WAITING_BYTES (192 << 20)
#define MAX_WAIT_NS 30000000000

/* A module is looked for twice a second, but code in no module must not hold up the rest. */
#define MAX_MODULE_WAIT_NS 1500000000

struct waiting {
	struct sample sample;
	size_t size;
	uint8_t parts[];
};

struct stack_queue {
	struct stack_options options;
	GQueue waiting;
	uint64_t oldest_ns; /* vCPUs are drained in turn, so it need not be the first. */
};

static struct cursor parts_of(const struct xenoprof2_sample *record)
{
	return cursor_over(record + 1, record->record.size - sizeof(*record));
}

/* Returns the part's type, or 0 at the end.  The body begins with a field of 4 bytes. */
static unsigned int next_part(struct cursor *parts, struct cursor *body_ret)
{
	unsigned int type = cursor_uint(parts, 2);

	*body_ret = cursor_take(parts, cursor_uint(parts, 2) - sizeof(struct xenoprof2_record));
	return body_ret->failed ? 0 : type;
}

struct sample convert_sample(const struct xenoprof2_sample *from, uint32_t domain,
			     uint64_t epoch_ns)
{
	const struct xenoprof2_task_part *task = (const void *)(from + 1);
	uint64_t ids = from->record.size >= sizeof(*from) + sizeof(*task) &&
				       task->record.type == XENOPROF2_PART_TASK ?
			       task->ids :
			       UINT64_MAX;

	return (struct sample){
		.time_ns = from->time > epoch_ns ? from->time - epoch_ns : 0,
		.ip = from->ip,
		.address_space = from->address_space,
		.period = from->period,
		.domain = domain,
		.vcpu = from->vcpu,
		.cpu = from->cpu,
		.pid = ids,
		.tid = ids >> 32,
		.event = from->event % MAX_EVENTS,
		.mode = from->mode % NR_MODES,
		.flags = from->flags & (SAMPLE_IRQS_OFF | SAMPLE_NESTED),
	};
}

struct stack_queue *stack_queue_create(const struct stack_options *options)
{
	struct stack_queue *queue = g_new0(struct stack_queue, 1);

	queue->options = *options;
	queue->oldest_ns = TIME_FOREVER;
	return queue;
}

void stack_queue_destroy(struct stack_queue *queue)
{
	if (!queue)
		return;
	g_queue_clear_full(&queue->waiting, g_free);
	g_free(queue);
}

uint64_t stack_queue_oldest(const struct stack_queue *queue)
{
	return queue->oldest_ns;
}

struct search {
	const struct stack_options *options;
	const struct process *process;
	uint64_t time_ns;
	bool met_unknown_code;
};

static enum code_verdict find_rule(void *context, uint64_t address, struct unwind_rule *rule_ret)
{
	struct search *search = context;
	const struct mapping *mapping;
	enum code_verdict verdict;

	if (is_kernel_address(address)) {
		verdict = kernel_code_find(search->options->kernel, address, rule_ret);
		search->met_unknown_code |= verdict == CODE_POSSIBLE;
		return verdict;
	}
	mapping = find_mapping(search->process, address, search->time_ns);
	if (mapping && mapping->program)
		*rule_ret = rules_find(mapping->program->rules,
				       address - mapping->bias - mapping->program->rules_base);
	return mapping ? CODE_KNOWN : search->process ? CODE_NONE : CODE_POSSIBLE;
}

/* Returns whether Xen's own frames are whole, and sets @has_guest. */
static bool read_parts(struct unwinding *u, struct cursor parts, bool *has_guest)
{
	bool is_whole = !u->depth;
	struct cursor body;

	for (unsigned int type; (type = next_part(&parts, &body));) {
		uint32_t first = cursor_uint(&body, 4);

		if (type == XENOPROF2_PART_CALLERS) {
			while (cursor_left(&body) && u->depth < u->max_depth)
				u->frames[u->depth++] =
					(struct frame){ cursor_uint(&body, 8), MODE_XEN };
			is_whole = first && !cursor_left(&body);
		} else if (type == XENOPROF2_PART_REGISTERS) {
			u->registers.ip = cursor_uint(&body, 8);
			u->registers.sp = cursor_uint(&body, 8);
			u->registers.bp = cursor_uint(&body, 8);
			*has_guest = true;
		} else if (type == XENOPROF2_PART_MEMORY && u->nr_copies < MAX_STACK_COPIES) {
			u->copies[u->nr_copies].address = cursor_uint(&body, 8);
			u->copies[u->nr_copies++].bytes = body;
		}
	}
	return is_whole;
}

/* Returns false if it had better wait for the next look at the kernel's modules. */
static bool put_unwound(const struct stack_options *options, struct sample sample,
			struct cursor parts, bool may_wait)
{
	struct frame frames[MAX_STACK_DEPTH + 1];
	struct search search = { options, NULL, sample.time_ns, false };
	struct unwinding u = { .find_rule = find_rule,
			       .context = &search,
			       .frames = frames,
			       .max_depth = options->max_depth };
	bool is_whole, has_guest = false;

	if (options->agent && options->agent->processes)
		search.process =
			find_process(options->agent->processes, sample.pid, sample.time_ns);
	if (sample.mode == MODE_XEN)
		frames[u.depth++] = (struct frame){ sample.ip, MODE_XEN };

	is_whole = read_parts(&u, parts, &has_guest);
	if (options->kernel)
		is_whole &= has_guest && unwind(&u);
	if (may_wait && search.met_unknown_code &&
	    kernel_code_state(options->kernel).seen_ns <= sample.time_ns)
		return false;

	sample.flags |= is_whole ? 0 : SAMPLE_CUT_SHORT;
	sample.stack = frames + 1;
	sample.depth = MAX(u.depth, 1) - 1;
	put_sample(options->stream, options->domain, &sample);
	return true;
}

static bool is_ready(const struct stack_options *options, const struct sample *sample)
{
	return (!options->kernel || kernel_code_state(options->kernel).seen_ns) &&
	       (sample->pid == UNKNOWN_ID || !options->agent ||
		(options->agent->has_spoken && !options->agent->is_open) ||
		options->agent->told_until_ns >= sample->time_ns);
}

void stack_queue_add(struct stack_queue *queue, const struct sample *sample,
		     const struct xenoprof2_sample *record)
{
	const struct stack_options *options = &queue->options;
	struct cursor parts = parts_of(record);
	bool has_room = *options->waiting_bytes < MAX_WAITING_BYTES;
	struct waiting *waiting;

	if ((!has_room || is_ready(options, sample)) &&
	    put_unwound(options, *sample, parts, has_room))
		return;

	waiting = g_malloc(sizeof(*waiting) + cursor_left(&parts));
	*waiting = (struct waiting){ *sample, cursor_left(&parts) };
	memcpy(waiting->parts, parts.next, waiting->size);
	g_queue_push_tail(&queue->waiting, waiting);
	*options->waiting_bytes += sizeof(*waiting) + waiting->size;
	queue->oldest_ns = MIN(queue->oldest_ns, sample->time_ns);
}

static uint64_t age_of(uint64_t time_ns, uint64_t now_ns)
{
	return now_ns == TIME_FOREVER ? TIME_FOREVER : now_ns - MIN(now_ns, time_ns);
}

void stack_queue_work(struct stack_queue *queue, uint64_t now_ns)
{
	const struct stack_options *options = &queue->options;

	if (options->kernel && !kernel_code_state(options->kernel).seen_ns &&
	    age_of(queue->oldest_ns, now_ns) < MAX_WAIT_NS)
		return;

	queue->oldest_ns = TIME_FOREVER;
	for (size_t left = queue->waiting.length; left; left--) {
		GList *link = g_queue_pop_head_link(&queue->waiting);
		struct waiting *waiting = link->data;
		uint64_t age_ns = age_of(waiting->sample.time_ns, now_ns);

		if ((age_ns >= MAX_WAIT_NS || is_ready(options, &waiting->sample)) &&
		    put_unwound(options, waiting->sample,
				cursor_over(waiting->parts, waiting->size),
				age_ns < MAX_MODULE_WAIT_NS)) {
			*options->waiting_bytes -= sizeof(*waiting) + waiting->size;
			g_list_free_full(link, g_free);
		} else {
			queue->oldest_ns = MIN(queue->oldest_ns, waiting->sample.time_ns);
			g_queue_push_tail_link(&queue->waiting, link);
		}
	}
}
