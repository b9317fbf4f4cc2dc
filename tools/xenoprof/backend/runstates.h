/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives each batch the vCPUs' times, and the scheduler's settings that have changed.  A backend
 * has one while it is open.  It learns of the domains from the batches.
 */
#ifndef XENOPROF_BACKEND_RUNSTATES_H
#define XENOPROF_BACKEND_RUNSTATES_H

#include "backend/batch.h"
#include "host/host.h"

/* With @is_traced the times come from the trace buffers, and else from our profiler. */
struct runstates *runstates_create(struct host *host, bool is_traced);
void runstates_destroy(struct runstates *runstates);

/* At each start.  It fails only if the delays are asked for, and cannot be had. */
bool runstates_start(struct runstates *runstates, const struct sampling *sampling, GError **error);

/* Before our profiler's buffers are drained.  It sets the batch's end to the time of the reading.
 */
void runstates_read(struct runstates *runstates, struct batch *batch);

/* Once the batch has its domains and its yields. */
void runstates_finish_batch(struct runstates *runstates, struct batch *batch, bool is_running);

#endif
