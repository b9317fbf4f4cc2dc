/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds the vCPUs' runstate times, and any changed scheduler settings, to each batch.  A backend has
 * one struct runstates while it is open.  The domains are learned from the batches.
 */
#ifndef XENOPROF_BACKEND_RUNSTATES_H
#define XENOPROF_BACKEND_RUNSTATES_H

#include "backend/batch.h"
#include "host/host.h"

/* With @is_traced the times come from the trace buffers, and else from our profiler. */
struct runstates *runstates_create(struct host *host, bool is_traced);
void runstates_destroy(struct runstates *runstates);

/* Call at each start.  Fails only if wake-up delays are requested and cannot be traced. */
bool runstates_start(struct runstates *runstates, const struct sampling *sampling, GError **error);

/* Call before draining our profiler's buffers.  Sets the batch's end to the time of the reading. */
void runstates_read(struct runstates *runstates, struct batch *batch);

/* Call once the batch has its new domains and its deltas. */
void runstates_finish_batch(struct runstates *runstates, struct batch *batch, bool is_running);

#endif
