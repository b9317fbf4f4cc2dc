// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs the profiler's real source on any sequence of hypercalls, samples, writes to shared pages
 * and domain deaths.
 */
#include "../xen/machine.h"

#include "../fuzz.h"
#include "domains.h"
#include "link.h"
#include "sample.h"

#define MAX_STEPS 200

static bool has_secret(const void *bytes, size_t size)
{
	return memmem(bytes, size, &(uint64_t){ XEN_SECRET }, sizeof(uint64_t));
}

static struct prof_buffer *find_buffer(uint64_t id)
{
	struct prof_buffer *buffer;

	prof_lock();
	buffer = prof_domains_find(id);
	prof_unlock();
	return buffer;
}

static uint64_t first_id(void)
{
	return find_buffer(0) ? find_buffer(0)->layout.id : 0;
}

static struct prof_buffer *buffer_of(const struct domain *d)
{
	return prof_buffers ? prof_buffers[d->domain_id] : NULL;
}

static void call(struct domain *d, struct cursor *input)
{
	int op = (int8_t)cursor_uint(input, 1);
	size_t size = 256 * cursor_uint(input, 1);
	struct cursor given = cursor_take(input, cursor_uint(input, 1));
	g_autofree uint8_t *bytes = g_malloc0(size + sizeof(struct xenoprof2_invite));
	const struct prof_link *link = buffer_of(d) ? buffer_of(d)->link : NULL;
	bool knew_secret;
	long result;

	memcpy(bytes, given.next, MIN(size, cursor_left(&given)));

	/* A fuzzer could guess neither an invitation nor the ids, which rise from run to run. */
	if (op == XENOPROF2_invite)
		((struct xenoprof2_invite *)bytes)->buffer += first_id();
	if (op == XENOPROF2_release_buffer || op == XENOPROF2_withdraw)
		((struct xenoprof2_release *)bytes)->id += first_id();
	if (op == XENOPROF2_set_device_rings || op == XENOPROF2_set_loads ||
	    (op == XENOPROF2_read_vcpus && *bytes))
		*(uint64_t *)bytes += first_id();
	if (link && op > XENOPROF2_guest_status && !*bytes)
		memcpy(bytes, &link->invitation, sizeof(link->invitation));
	knew_secret =
		has_secret(bytes, size) ||
		(link && has_secret(&link->invitation_settings, sizeof(link->invitation_settings)));

	result = prof_hypercall(op, (struct argument_buffer){ bytes, size });
	g_assert(!prof_is_locked() && !prof_is_allocating() && !d->lock);
	if (!is_control_domain(d))
		g_assert((link || result == -EPERM) && (knew_secret || !has_secret(bytes, size)));
}

static void take_samples(unsigned int count)
{
	while (machine.is_sampling && count--)
		prof_sample((const struct cpu_user_regs *)&machine, PROF_BY_NMI, 1);
}

/* A collector can write to its buffer, and a guest to the pages that it was lent. */
static void scribble(const struct domain *d, struct cursor *input)
{
	size_t offset = cursor_uint(input, 2);
	uint32_t value = cursor_uint(input, 4) | 1;

	if (offset % 2 && machine.lent)
		memcpy(machine.lent + offset - 1, &value, sizeof(value));
	else if (buffer_of(d))
		buffer_of(d)->rings[current->vcpu_id].shared->tail += (int32_t)value - 1;
}

static void check_accounts(void)
{
	for (const struct prof_buffer *buffer = find_buffer(0); buffer;
	     buffer = find_buffer(buffer->layout.id + 1)) {
		for (unsigned int i = 0; i < buffer->layout.nr_rings; i++) {
			const struct prof_ring *ring = &buffer->rings[i];

			g_assert(ring->taken == ring->stored + ring->lost + ring->filtered);
			g_assert(!(buffer->layout.flags & XENOPROF2_BUFFER_DENIED) ||
				 ring->taken == ring->filtered);
		}
	}
	g_assert(!machine.lent || !has_secret(machine.lent, LENT_PAGES * PAGE_SIZE));
}

/*
 * Moves @d to its next stage: created, running, dying.  Its id is reused once the profiler has
 * released it.  For the control domain, binds or unbinds the collector's VIRQ.
 */
static void advance_life_cycle(struct domain *d, bool is_protected)
{
	if (is_control_domain(d))
		d->vcpu[0]->virq_to_evtchn[VIRQ_XENOPROF] ^= 1;
	if (is_control_domain(d) || is_idle_domain(d) || (d->is_dying && d->references))
		return;

	if (d->is_dying) {
		prof_classic_free(d);
		d->is_dying = d->creation_finished = false;
		d->is_protected = is_protected;
	} else {
		d->is_dying = xchg(&d->creation_finished, true);
	}
	if (prof_wants_domains)
		prof_heartbeat_now();
}

/* Returns whether the heartbeat had anything to do. */
static bool let_time_pass(void)
{
	bool is_due;

	clock_ns += MILLISECS(100);
	for (unsigned int i = 0; i < NR_TIMERS; i++)
		if (the_timers[i] && xchg(&the_timers[i]->is_set, false))
			the_timers[i]->function(NULL);

	/* A sample would follow this pointer, so the profiler must still hold its domain. */
	g_assert(!prof_cpus[0].waiter || prof_cpus[0].waiter->domain->references);
	is_due = xchg(&the_tasklet->is_scheduled, false);
	if (is_due)
		the_tasklet->function(NULL);
	return is_due;
}

static void step(struct cursor *input)
{
	char action = cursor_uint(input, 1);
	unsigned int who = cursor_uint(input, 1);
	struct domain *d = &machine.domains[who % NR_DOMAINS];

	current = d->vcpu[who / NR_DOMAINS % d->max_vcpus];
	if (action == 'd')
		advance_life_cycle(d, who & 0x80);
	else if (action == 'f')
		machine.successes_left = who;
	else if (action == 'h')
		prof_cpu_callback(NULL, who % NOTIFY_DONE, NULL);
	else if (action == 'm')
		prof_hold_source(machine.is_held ^= true);
	else if (action == 't')
		for (unsigned int beats = 0; beats <= who; beats++)
			let_time_pass();
	else if (d->is_dying)
		return;
	else if (action == 'c' && !is_idle_domain(d))
		call(d, input);
	else if (action == 'r') {
		current->runstate =
			(struct vcpu_runstate_info){ cursor_uint(input, 1) % 4, NOW(), {} };
		current->pause_flags = cursor_uint(input, 1);
		current = idle_vcpu[0];
	} else if (action == 'w')
		scribble(d, input);
	else if (action == 's') {
		machine.mode = cursor_uint(input, 1) % 4;
		take_samples(cursor_uint(input, 1));
	}
}

void fuzz(struct cursor input)
{
	machine_boot(cursor_uint(&input, 1));
	for (int i = 0; i < MAX_STEPS && cursor_left(&input); i++)
		step(&input);
	check_accounts();

	/* The collector dies, and Xen cleans up by itself. */
	machine.vcpus[0][0].virq_to_evtchn[VIRQ_XENOPROF] = 0;
	if (machine.is_held)
		prof_hold_source(false);
	while (let_time_pass())
		continue;
	machine_halt();
}
