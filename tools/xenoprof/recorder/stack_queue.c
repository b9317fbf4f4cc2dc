// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/stack_queue.h"

/* Modules are scanned twice a second, but code in no module must not hold up the queue. */
#define MAX_MODULE_WAIT_NS 2000000000

/* vCPUs are drained in turn, so a sample can be this much older than one before it. */
#define MAX_DISORDER_NS 2000000000

#define AT_A_TIME 256

struct waiting {
	struct sample sample;
	uint64_t tried_version;
	size_t size;
	uint8_t parts[];
};

void stack_queue_clear(struct stack_queue *queue)
{
	g_queue_clear_full(&queue->waiting, g_free);
	queue->bytes = 0;
}

void stack_queue_add(struct stack_queue *queue, const struct sample *sample, struct cursor parts,
		     uint64_t tried_version)
{
	struct waiting *waiting = g_malloc(sizeof(*waiting) + cursor_left(&parts));

	*waiting = (struct waiting){ *sample, tried_version, cursor_left(&parts) };
	memcpy(waiting->parts, parts.next, waiting->size);
	g_queue_push_tail(&queue->waiting, waiting);
	queue->bytes += sizeof(*waiting) + waiting->size;
}

uint64_t stack_queue_oldest(const struct stack_queue *queue)
{
	const struct waiting *first = queue->waiting.head ? queue->waiting.head->data : NULL;

	return first ? first->sample.time_ns - MIN(first->sample.time_ns, MAX_DISORDER_NS) :
		       TIME_FOREVER;
}

static bool is_ready(const struct waiting *waiting, const struct code_info *known, uint64_t now_ns)
{
	uint64_t time_ns = waiting->sample.time_ns;

	if (waiting->tried_version)
		return known->scanned_ns > time_ns ||
		       now_ns - MIN(now_ns, time_ns) > MAX_MODULE_WAIT_NS;
	return can_unwind(known, &waiting->sample);
}

bool stack_queue_work(struct stack_queue *queue, const struct code_info *known, unsigned int depth,
		      uint64_t now_ns, uint64_t overdue_ns, stack_visitor *visit, void *context)
{
	struct frame frames[MAX_STACK_DEPTH + 1];

	for (int left = AT_A_TIME; left; left--) {
		struct waiting *waiting = g_queue_peek_head(&queue->waiting);

		if (!waiting ||
		    (waiting->sample.time_ns > overdue_ns && !is_ready(waiting, known, now_ns)))
			return false;
		if (!known->kernel || waiting->tried_version != known->kernel->version) {
			unwind_sample(known, (struct unwind_limits){ .depth = depth },
				      cursor_over(waiting->parts, waiting->size), &waiting->sample,
				      frames);
			visit(context, &waiting->sample);
		}
		queue->bytes -= sizeof(*waiting) + waiting->size;
		g_free(g_queue_pop_head(&queue->waiting));
	}
	return true;
}
