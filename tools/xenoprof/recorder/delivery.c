// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/delivery.h"

#define SLICE_NS 20000000
#define BYTES_AT_A_TIME (128 << 10)

/* How long a batch waits for agents to report its processes, and for a new domain's name. */
#define AGENT_HOLD_NS 500000000
#define NAME_HOLD_NS 800000000

/*
 * A late batch skips unwinding guests' stacks, so that samples reach the disk in time.  On a
 * crowded host the recorder often waits for a CPU and then catches up, so the first few keep their
 * stacks.
 */
#define LATE_AFTER_NS 1000000000
#define GRACE_NS 3000000000

#define for_each_tap(tap, arbiter)                                                      \
	for (size_t s_ = 0; s_ < (arbiter)->subscriptions->len; s_++)                   \
		for (size_t t_ = 0; t_ < subscription_at(arbiter, s_)->taps->len &&     \
				    ((tap) = tap_at(subscription_at(arbiter, s_), t_)); \
		     t_++)

static uint64_t held_until(const struct arbiter *arbiter, const struct batch *batch)
{
	struct platform *platform = arbiter->platform;
	const struct tap *tap;

	if (!domain_table_is_named(&arbiter->domains) && !platform->names_are_silent(platform))
		return batch->until_ns + NAME_HOLD_NS;
	for_each_tap(tap, arbiter) if (tap_holds_back(tap, batch)) return batch->until_ns +
		AGENT_HOLD_NS;
	return 0;
}

static void pass_counts(struct arbiter *arbiter, const struct batch *batch,
			const struct domain_delta *delta)
{
	struct host_domain *host_domain = find_host_domain(&arbiter->domains, delta->key);
	struct tap *tap;

	for_each_tap(tap, arbiter) tap_add_counts(tap, batch, delta);
	for (size_t i = 0; i < arbiter->subscriptions->len; i++)
		if (subscription_at(arbiter, i)->meter)
			meter_add_counts(subscription_at(arbiter, i)->meter, batch, delta);
	if (host_domain && delta->is_denied)
		host_domain->is_denied = true;
	if (host_domain && delta->is_last)
		domain_table_note_gone(&arbiter->domains, host_domain);
}

/* Returns whether @delta has more samples. */
static bool pass_samples(struct delivery *delivery, struct arbiter *arbiter,
			 const struct batch *batch, const struct domain_delta *delta, bool sheds)
{
	struct records records = { batch, MAX(delivery->offset, delta->begin), .sheds = sheds };
	struct tap *tap;

	records.end = delta->end - records.begin <= BYTES_AT_A_TIME ? delta->end : records.begin;
	while (records.end < delta->end && records.end - records.begin < BYTES_AT_A_TIME)
		records.end += record_at(batch, records.end)->record.size;
	if (records.end > records.begin)
		for_each_tap(tap, arbiter) tap_take(tap, delta->key, records);
	delivery->offset = records.end;
	return records.end < delta->end;
}

/* The time that @batch and the late batches just before it cover, or 0 if it is on time. */
static uint64_t late_for(const struct delivery *delivery, const struct batch *batch,
			 uint64_t now_ns)
{
	if (now_ns <= batch->until_ns + LATE_AFTER_NS)
		return 0;
	return delivery->late_ns + batch->until_ns - batch->from_ns;
}

/* Returns whether the batch was finished by @until_ns. */
static bool pass_batch(struct delivery *delivery, struct arbiter *arbiter,
		       const struct batch *batch, uint64_t until_ns)
{
	uint64_t now_ns = sampler_now(&arbiter->sampler);
	uint32_t checked_at = delivery->offset;
	struct tap *tap;

	if (!delivery->is_begun || delivery->batch != batch->number) {
		*delivery = (struct delivery){ .is_begun = true,
					       .batch = batch->number,
					       .late_ns = delivery->late_ns };
		for_each_tap(tap, arbiter) tap_open_batch(tap, batch);
	}
	while (delivery->delta < batch->deltas->len) {
		const struct domain_delta *delta = delta_at(batch, delivery->delta);

		/* Check the clock rarely, since reading it can take a system call. */
		if (delivery->offset - checked_at >= BYTES_AT_A_TIME) {
			checked_at = delivery->offset;
			if ((now_ns = sampler_now(&arbiter->sampler)) >= until_ns)
				return false;
		}
		if (pass_samples(delivery, arbiter, batch, delta,
				 late_for(delivery, batch, now_ns) > GRACE_NS))
			continue;
		pass_counts(arbiter, batch, delta);
		delivery->delta++;
	}
	for_each_tap(tap, arbiter) tap_close_batch(tap, batch);
	for (size_t i = 0; i < arbiter->subscriptions->len; i++)
		if (subscription_at(arbiter, i)->meter)
			meter_add_vcpu_times(subscription_at(arbiter, i)->meter, batch);
	*delivery = (struct delivery){ .late_ns = late_for(delivery, batch, now_ns) };
	sampler_recycle(&arbiter->sampler);
	return true;
}

uint64_t deliver_some(struct delivery *delivery, struct arbiter *arbiter)
{
	const GQueue *batches = &arbiter->sampler.batches;
	uint64_t now_ns = batches->head ? sampler_now(&arbiter->sampler) : 0;

	while (batches->head) {
		const struct batch *batch = batches->head->data;
		uint64_t held_ns = delivery->is_begun ? 0 : held_until(arbiter, batch);

		if (held_ns > now_ns)
			return held_ns;
		if (!pass_batch(delivery, arbiter, batch, now_ns + SLICE_NS))
			return now_ns;
	}
	return TIME_FOREVER;
}

void deliver_all(struct delivery *delivery, struct arbiter *arbiter)
{
	while (arbiter->sampler.batches.head)
		pass_batch(delivery, arbiter, arbiter->sampler.batches.head->data, TIME_FOREVER);
}
