// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/vcpu_split.h"

static uint64_t part_of(uint64_t amount, uint64_t part, uint64_t whole)
{
	return whole ? (unsigned __int128)amount * MIN(part, whole) / whole : 0;
}

/* Both of Xen's schedulers that have a cap make a vCPU offline to enforce it. */
static void split_offline(const struct vcpu_step *step, uint64_t *states_ns)
{
	const uint32_t *seen = step->reading->seen_us;
	uint64_t offline_ns = step->ns[RUNSTATE_OFFLINE], held = seen[XENOPROF2_SEEN_HELD];
	uint64_t all = held + seen[XENOPROF2_SEEN_STOPPED] + seen[XENOPROF2_SEEN_DEVICE_MODEL];

	if (!all && !step->was_stopped && !(step->reading->flags & XENOPROF2_VCPU_STOPPED))
		all = held = 1;
	states_ns[VCPU_CAPPED] = step->has_cap ? part_of(offline_ns, held, all) : 0;
	states_ns[VCPU_ON_DEVICE_MODEL] =
		part_of(offline_ns, seen[XENOPROF2_SEEN_DEVICE_MODEL], all);
	states_ns[VCPU_OFFLINE] =
		offline_ns - states_ns[VCPU_CAPPED] - states_ns[VCPU_ON_DEVICE_MODEL];
}

static void split_blocked(const struct vcpu_step *step, uint64_t *states_ns)
{
	const uint32_t *seen = step->reading->seen_us;
	uint64_t left_ns = step->ns[RUNSTATE_BLOCKED], all = seen[XENOPROF2_SEEN_BLOCKED];

	if (!all || !(step->reading->flags & XENOPROF2_VCPU_HAS_RINGS)) {
		states_ns[VCPU_BLOCKED] = left_ns;
		return;
	}
	left_ns -= states_ns[VCPU_ON_DISK] = part_of(left_ns, seen[XENOPROF2_SEEN_DISK], all);
	left_ns -= states_ns[VCPU_ON_NETWORK] = part_of(left_ns, seen[XENOPROF2_SEEN_NETWORK],
							all - MIN(all, seen[XENOPROF2_SEEN_DISK]));
	states_ns[VCPU_ON_TIMER] = left_ns;
}

void split_vcpu_step(const struct vcpu_step *step, uint64_t *states_ns)
{
	memset(states_ns, 0, NR_VCPU_STATES * sizeof(*states_ns));
	states_ns[VCPU_RUNNING] = step->ns[RUNSTATE_RUNNING];
	states_ns[VCPU_RUNNABLE] = step->ns[RUNSTATE_WAITING];
	split_offline(step, states_ns);
	split_blocked(step, states_ns);
}

/* A vCPU is offline while its domain is built, so that time is the oldest. */
void shorten_vcpu_step(struct vcpu_step *step, uint64_t length_ns)
{
	uint64_t online_ns = step->ns[RUNSTATE_RUNNING] + step->ns[RUNSTATE_WAITING] +
			     step->ns[RUNSTATE_BLOCKED];

	step->ns[RUNSTATE_OFFLINE] =
		MIN(step->ns[RUNSTATE_OFFLINE], length_ns - MIN(length_ns, online_ns));
	for (size_t i = 0; online_ns > length_ns && i < RUNSTATE_OFFLINE; i++)
		step->ns[i] = part_of(length_ns, step->ns[i], online_ns);
}
