/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Work for a second core.  A few blocks of memory go round between the caller and a thread,
 * always in the same order, so the result is the same as on one core.
 */
#ifndef XENOPROF_UTIL_RELAY_H
#define XENOPROF_UTIL_RELAY_H

#include <stddef.h>

#define RELAY_BLOCKS 4

/* It must touch only the block, and what the caller leaves alone until relay_finish(). */
typedef void relay_work(void *context, void *block);

struct relay *relay_create(size_t block_size, relay_work *work, void *context);

/* Waits for the next block.  On its first round, it is all zeros. */
void *relay_take(struct relay *relay);

/* Has the work done on the block that was taken last. */
void relay_give(struct relay *relay, void *block);

/* Waits for the work that was given, and frees the relay and all of its blocks. */
void relay_finish(struct relay *relay);

#endif
