/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From the trace records of runstate changes to each vCPU's times, the domains that it waited
 * behind, and the delays of its wake-ups.  All times here are of the monotonic clock.
 */
#ifndef XENOPROF_BACKEND_SCHED_REPLAY_H
#define XENOPROF_BACKEND_SCHED_REPLAY_H

#include "util/cursor.h"
#include "xenoprof2.h"

struct sched_replay *sched_replay_create(double tsc_mhz);
void sched_replay_destroy(struct sched_replay *replay);

/* The domain's next vCPU, which has been in @runstate since @from_ns unless a record says
 * otherwise. */
void sched_replay_add_vcpu(struct sched_replay *replay, uint32_t domid, uint32_t runstate,
			   uint32_t cpu, uint64_t from_ns);
void sched_replay_forget(struct sched_replay *replay, uint32_t domid);

void sched_replay_add_records(struct sched_replay *replay, uint32_t cpu, struct cursor records);

/* After each CPU's buffer has been read, which began after @until_ns and ended by @now_ns. */
void sched_replay_advance(struct sched_replay *replay, uint64_t until_ns, uint64_t now_ns);

bool sched_replay_has_losses(const struct sched_replay *replay);

/* Returns false past the domain's last vCPU. */
bool sched_replay_read(struct sched_replay *replay, uint32_t domid, uint32_t vcpu,
		       uint64_t until_ns, struct xenoprof2_vcpu *reading_ret, bool *is_offline_ret);

/* Fills in NR_DELAY_BUCKETS counts, and begins them anew. */
void sched_replay_take_delays(struct sched_replay *replay, uint32_t domid, uint32_t *buckets);

#endif
