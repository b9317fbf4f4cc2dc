/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one backend that is open, what it samples, and the batches that wait to be passed on. */
#ifndef XENOPROF_RECORDER_SAMPLER_H
#define XENOPROF_RECORDER_SAMPLER_H

#include "recorder/domain_table.h"

struct sampler {
	struct domain_table *domains;
	struct backend *backend; /* Or NULL. */
	bool is_running;
	bool needs_restart; /* The source should run, but could not be restarted. */
	struct sampling sampling; /* The current settings, or the last ones. */
	GError *failure; /* Why a drain failed.  No more samples will come. */

	GQueue batches, spares;
	struct boundary drained;
	int64_t drained_us; /* By the monotonic clock. */

	/* As the last batch had them. */
	uint32_t cpus, starved_cpus;
	uint64_t xen_bytes;
	uint64_t ran_ns; /* When the source last ran, or was not meant to. */

	GArray *own_processes; /* The processes whose CPU time counts as the profiler's. */
};

void sampler_init(struct sampler *sampler, struct domain_table *domains);
void sampler_deinit(struct sampler *sampler);

/* Afterwards, the domain table has the domains that exist. */
bool sampler_open(struct sampler *sampler, struct backend *backend, GError **error);
void sampler_close(struct sampler *sampler);

/* Drains the backend into a new batch.  Returns the boundary after that batch. */
struct boundary sampler_drain(struct sampler *sampler);

/*
 * Switches to @sampling at @boundary_ret.  On failure, sampling goes on with the old settings.  If
 * @sampling has neither a source nor the meter, sampling stops.
 */
bool sampler_change(struct sampler *sampler, const struct sampling *sampling,
		    struct boundary *boundary_ret, GError **error);

/* Call when the oldest batch has been passed on. */
void sampler_recycle(struct sampler *sampler);

/* The time on the backend's clock, estimated without calling the backend. */
uint64_t sampler_now(const struct sampler *sampler);

/* These count a process's CPU time as the profiler's.  Calls nest. */
void sampler_add_process(struct sampler *sampler, pid_t pid);
void sampler_remove_process(struct sampler *sampler, pid_t pid);

#endif
