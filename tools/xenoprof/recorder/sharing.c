// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/sharing.h"

#include <math.h>

/* Xen wakes us when a ring is half full, and the other half is for when dom0 is kept waiting. */
#define RING_SECONDS 4
#define SAMPLE_BYTES (sizeof(struct xenoprof2_sample) + sizeof(struct xenoprof2_task_part))

/* With stacks, a ring holds a second's worth, and at least a few of the largest samples. */
#define TYPICAL_KERNEL_STACK 1024
#define MIN_STACK_RING_BYTES (256 << 10)

/* Each of a demand's own events gets a counter of its own. */
static int find_slot(const struct xenoprof2_event *event, const struct xenoprof2_events *host,
		     uint32_t first, uint32_t end, uint32_t *used)
{
	for (uint32_t i = first; i < end; i++) {
		if (!(*used >> i & 1) && host->events[i].config == event->config &&
		    host->events[i].flags == event->flags) {
			*used |= 1U << i;
			return i;
		}
	}
	return -1;
}

void find_slots(const struct demand *demand, const struct sampling *sampling,
		int slots[XENOPROF2_MAX_EVENTS])
{
	uint32_t first = demand->source ? 0 : nr_sampled(sampling), used = 0;
	uint32_t end = demand->source ? nr_sampled(sampling) : sampling->events.nr_events;

	for (uint32_t i = 0; i < demand->events.nr_events; i++)
		slots[i] =
			find_slot(&demand->events.events[i], &sampling->events, first, end, &used);
}

static bool add_events(struct sampling *sampling, const struct demand *demand)
{
	struct xenoprof2_events *host = &sampling->events;
	int slots[XENOPROF2_MAX_EVENTS];

	find_slots(demand, sampling, slots);
	for (uint32_t i = 0; i < demand->events.nr_events; i++) {
		const struct xenoprof2_event *own = &demand->events.events[i];

		if (slots[i] >= 0) {
			host->events[slots[i]].period =
				MIN(host->events[slots[i]].period, own->period);
			host->events[slots[i]].excluded_modes &= own->excluded_modes;
		} else if (host->nr_events < XENOPROF2_MAX_EVENTS) {
			host->events[host->nr_events++] = *own;
			host->nr_counted += !demand->source;
		} else {
			return false;
		}
	}
	return true;
}

bool merge_demands(struct sampling *sampling, const GPtrArray *demands)
{
	bool fits = true;

	memset(sampling, 0, sizeof(*sampling));
	for (size_t i = 0; i < demands->len; i++) {
		const struct demand *demand = demands->pdata[i];

		sampling->has_waits |= demand->has_waits;
		if (!demand->source)
			continue;
		sampling->source = demand->source;
		sampling->has_wake_delays |= demand->has_wake_delays;
		sampling->rate = MAX(sampling->rate, demand_rate(demand) ?: 1);
		if (demand->stacks.is_on &&
		    demand->stacks.user_bytes >= sampling->stacks.user_bytes)
			sampling->stacks = demand->stacks;
		fits &= add_events(sampling, demand);
	}
	for (size_t i = 0; i < demands->len; i++) {
		const struct demand *demand = demands->pdata[i];

		sampling->has_meter |= !demand->source;
		fits &= demand->source || add_events(sampling, demand);
	}
	return fits;
}

/* The event's sampling rate on a busy CPU, as if all events were as frequent as cycles. */
static double rate_of(const struct sampling *sampling, uint32_t event, uint32_t cpu_khz)
{
	const struct xenoprof2_event *host = &sampling->events.events[event];

	if (!nr_sampled(sampling) || host->flags & XENOPROF2_EVENT_FOLLOW_RATE)
		return sampling->rate;
	return cpu_khz * 1000.0 / host->period + 1;
}

uint64_t usual_ring_bytes(const struct sampling *sampling, uint32_t cpu_khz)
{
	const struct xenoprof2_stacks *stacks = &sampling->stacks;
	double rate = 0;

	for (uint32_t i = 0; sampling->source && i < MAX(nr_sampled(sampling), 1); i++)
		rate = MIN(rate + rate_of(sampling, i, cpu_khz), XENOPROF2_MAX_RATE);
	if (!stacks->is_on)
		return rate * SAMPLE_BYTES * RING_SECONDS;
	return MAX(rate * (SAMPLE_BYTES + (stacks->user_bytes + TYPICAL_KERNEL_STACK) / 2),
		   MIN_STACK_RING_BYTES);
}

static void share_ticks(struct share *share, const struct demand *demand,
			const struct sampling *sampling)
{
	share->ratio = MIN((double)demand->rate / sampling->rate, 1);
	share->events[0] = (struct share_of_event){
		.ratio = share->ratio,
		.own_period = share->ratio < 1 ? NS_PER_SECOND / demand->rate : 0,
	};
}

void share_init(struct share *share, const struct demand *demand, const struct sampling *sampling)
{
	double own_rate = 0, host_rate = 0;
	int slots[XENOPROF2_MAX_EVENTS];

	*share = (struct share){};
	for (uint32_t i = 0; i < XENOPROF2_MAX_EVENTS; i++)
		share->events[i].own_index = -1;
	if (sampling->source != demand->source)
		return;
	if (!counts_events(demand->source)) {
		share_ticks(share, demand, sampling);
		return;
	}

	find_slots(demand, sampling, slots);
	for (uint32_t i = 0; i < demand->events.nr_events; i++) {
		const struct xenoprof2_event *own = &demand->events.events[i];
		struct share_of_event event = { i, .excluded_modes = own->excluded_modes };

		if (slots[i] < 0)
			continue;
		if (own->flags & XENOPROF2_EVENT_FOLLOW_RATE) {
			event.ratio = MIN((double)demand->rate / sampling->rate, 1);
		} else {
			event.ratio =
				(double)sampling->events.events[slots[i]].period / own->period;
			event.own_period = event.ratio < 1 ? own->period : 0;
		}
		share->events[slots[i]] = event;
		own_rate += event.ratio * rate_of(sampling, slots[i], demand->pmu.cpu_khz);
	}
	for (uint32_t i = 0; i < nr_sampled(sampling); i++)
		host_rate += rate_of(sampling, i, demand->pmu.cpu_khz);
	share->ratio = own_rate / host_rate;
}

void thinner_init(struct thinner *thinner)
{
	*thinner = (struct thinner){ .next_pick = g_random_double() };
}

bool thinner_keeps(struct thinner *thinner, const struct share_of_event *event, uint64_t *period)
{
	double chance = event->own_period ? (double)*period / event->own_period : event->ratio;

	if (chance >= 1)
		return true;
	thinner->credit += chance;
	if (thinner->credit <= thinner->next_pick)
		return false;
	thinner->credit--;
	thinner->next_pick = g_random_double();
	*period = event->own_period ?: (uint64_t)llround(*period / chance);
	return true;
}

uint64_t scale_count(uint64_t amount, double ratio, double *carry)
{
	double whole;

	if (ratio == 1)
		return amount;
	whole = round(*carry += amount * ratio);
	whole = MAX(whole, 0);
	*carry -= whole;
	return whole;
}
