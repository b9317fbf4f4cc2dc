/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Replays the trace records of runstate changes, to get each vCPU's times, the domains that it
 * waited behind, and its wake-up delays.  All times here are on the monotonic clock.
 */
#ifndef XENOPROF_BACKEND_SCHED_REPLAY_H
#define XENOPROF_BACKEND_SCHED_REPLAY_H

#include "util/cursor.h"
#include "xenoprof2.h"

struct sched_replay *sched_replay_create(double tsc_mhz);
void sched_replay_destroy(struct sched_replay *replay);

/*
 * Adds the domain's next vCPU, taken to be in @runstate since @from_ns unless a record disagrees.
 */
void sched_replay_add_vcpu(struct sched_replay *replay, uint32_t domid, uint32_t runstate,
			   uint32_t cpu, uint64_t from_ns);
void sched_replay_forget(struct sched_replay *replay, uint32_t domid);

void sched_replay_add_records(struct sched_replay *replay, uint32_t cpu, struct cursor records);

/*
 * Call after reading every CPU's buffer.  The reading began after @until_ns and ended by @now_ns.
 */
void sched_replay_advance(struct sched_replay *replay, uint64_t until_ns, uint64_t now_ns);

bool sched_replay_has_losses(const struct sched_replay *replay);

/* Returns false past the domain's last vCPU. */
bool sched_replay_read(struct sched_replay *replay, uint32_t domid, uint32_t vcpu,
		       uint64_t until_ns, struct xenoprof2_vcpu *reading_ret, bool *is_offline_ret);

/* Fills in NR_DELAY_BUCKETS counts, and resets them. */
void sched_replay_take_delays(struct sched_replay *replay, uint32_t domid, uint32_t *buckets);

#endif
