/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A worker thread.  A few blocks of memory circulate between the caller and the thread, always in
 * the same order, so the result does not depend on timing.
 */
#ifndef XENOPROF_UTIL_RELAY_H
#define XENOPROF_UTIL_RELAY_H

#include <stddef.h>

#define RELAY_BLOCKS 4

/* It may touch only the block, and data that the caller leaves alone until relay_finish(). */
typedef void relay_work(void *context, void *block);

struct relay *relay_create(size_t block_size, relay_work *work, void *context);

/* Waits for the next block.  The first time that a block is taken, it is all zeros. */
void *relay_take(struct relay *relay);

/* Hands the block that was taken last to the worker. */
void relay_give(struct relay *relay, void *block);

/* Waits for the work that was given, and frees the relay and all of its blocks. */
void relay_finish(struct relay *relay);

#endif
