// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/relay.h"

#include <glib.h>

struct relay {
	relay_work *work;
	void *context;
	GThread *thread; /* NULL if no thread could be created; the caller then does the work. */
	GAsyncQueue *given, *done;
	void *blocks[RELAY_BLOCKS];
};

static void work_on(struct relay *relay, void *block)
{
	relay->work(relay->context, block);
	g_async_queue_push(relay->done, block);
}

/* A pointer to the relay itself marks the end of the queue. */
static void *run(void *data)
{
	struct relay *relay = data;
	void *block;

	while ((block = g_async_queue_pop(relay->given)) != relay)
		work_on(relay, block);
	return NULL;
}

struct relay *relay_create(size_t block_size, relay_work *work, void *context)
{
	struct relay *relay = g_new(struct relay, 1);

	*relay = (struct relay){ .work = work,
				 .context = context,
				 .given = g_async_queue_new(),
				 .done = g_async_queue_new() };
	for (size_t i = 0; i < RELAY_BLOCKS; i++)
		g_async_queue_push(relay->done, relay->blocks[i] = g_malloc0(block_size));
	relay->thread = g_thread_try_new("relay", run, relay, NULL);
	return relay;
}

void *relay_take(struct relay *relay)
{
	return g_async_queue_pop(relay->done);
}

void relay_give(struct relay *relay, void *block)
{
	if (relay->thread)
		g_async_queue_push(relay->given, block);
	else
		work_on(relay, block);
}

void relay_finish(struct relay *relay)
{
	if (relay->thread) {
		g_async_queue_push(relay->given, relay);
		g_thread_join(relay->thread);
	}
	for (size_t i = 0; i < RELAY_BLOCKS; i++)
		g_free(relay->blocks[i]);
	g_async_queue_unref(relay->done);
	g_async_queue_unref(relay->given);
	g_free(relay);
}
