/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one backend that is open, what it samples, and the batches that wait to be passed on. */
#ifndef XENOPROF_RECORDER_SAMPLER_H
#define XENOPROF_RECORDER_SAMPLER_H

#include "recorder/subjects.h"

struct sampler {
	struct subjects *subjects;
	struct backend *backend; /* Or NULL. */
	bool is_running;
	bool has_lapsed; /* It should run, and could not be started again. */
	struct sampling sampling; /* That it runs with, or last did. */
	GError *failure; /* Of a drain.  No more samples will come. */

	GQueue batches, spares;
	struct boundary drained;
	int64_t drained_us; /* By the monotonic clock. */

	/* As the last batch had them. */
	uint32_t cpus, starved_cpus;
	uint64_t xen_bytes;
	uint64_t ran_ns; /* When the source last ran, or was not meant to. */

	GArray *own_processes; /* Whose CPU time is the profiler's. */
};

void sampler_init(struct sampler *sampler, struct subjects *subjects);
void sampler_deinit(struct sampler *sampler);

/* The subjects are then the domains that are there. */
bool sampler_open(struct sampler *sampler, struct backend *backend, GError **error);
void sampler_close(struct sampler *sampler);

/* Copies what has come into a new batch.  Returns the boundary after it. */
struct boundary sampler_drain(struct sampler *sampler);

/*
 * Samples as it is told from the boundary on.  If that is not possible, it goes on as before.
 * With neither a source nor the meter it stops.
 */
bool sampler_change(struct sampler *sampler, const struct sampling *sampling,
		    struct boundary *boundary_ret, GError **error);

/* The oldest batch has been passed on. */
void sampler_recycle(struct sampler *sampler);

/* The backend's clock, with no call to it. */
uint64_t sampler_now(const struct sampler *sampler);

/* Calls nest. */
void sampler_add_process(struct sampler *sampler, pid_t pid);
void sampler_remove_process(struct sampler *sampler, pid_t pid);

#endif
