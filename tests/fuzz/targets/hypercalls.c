// SPDX-License-Identifier: GPL-2.0-or-later
/* Any sequence of hypercalls, samples, scribbles and deaths, on the profiler's real source. */
#include "../xen/machine.h"

#include "../../../xen/arch/x86/oprofile/link.h"
#include "../../../xen/arch/x86/oprofile/sample.h"
#include "../../../xen/arch/x86/oprofile/session.h"
#include "../fuzz.h"

#define MAX_STEPS 200

static bool has_secret(const void *bytes, size_t size)
{
	return memmem(bytes, size, &(uint64_t){ XEN_SECRET }, sizeof(uint64_t));
}

static uint64_t first_id(void)
{
	return prof_session_find(0) ? prof_session_find(0)->layout.id : 0;
}

static void call(struct domain *d, struct cursor *input)
{
	int op = (int8_t)cursor_uint(input, 1);
	size_t size = 64 * cursor_uint(input, 1);
	struct cursor given = cursor_take(input, cursor_uint(input, 1));
	g_autofree uint8_t *bytes = g_malloc0(size + sizeof(struct xenoprof2_invite));
	const struct prof_link *link = d->buffer ? d->buffer->link : NULL;
	bool knew_secret;
	long result;

	memcpy(bytes, given.next, MIN(size, cursor_left(&given)));

	/* A fuzzer could guess neither an invitation nor the ids, which rise from run to run. */
	if (op == XENOPROF2_invite)
		((struct xenoprof2_invite *)bytes)->buffer += first_id();
	if (op == XENOPROF2_release_buffer)
		((struct xenoprof2_release *)bytes)->id += first_id();
	if (link && op > XENOPROF2_guest_status && !*bytes)
		memcpy(bytes, &link->invitation, sizeof(link->invitation));
	knew_secret =
		has_secret(bytes, size) || (link && has_secret(&link->terms, sizeof(link->terms)));

	result = do_xenoprof_op(op, (struct argument_buffer){ bytes, size });
	g_assert(!prof_lock && !d->lock);
	if (!is_control_domain(d))
		g_assert((link || result == -EPERM) && (knew_secret || !has_secret(bytes, size)));
}

static void take_samples(unsigned int count)
{
	while (machine.is_sampling && count--)
		prof_sample(&(struct cpu_user_regs){ .rip = XEN_SECRET }, PROF_BY_NMI, 1);
}

/* A collector can write to its buffer, and a guest to the pages that it was lent. */
static void scribble(const struct domain *d, struct cursor *input)
{
	size_t offset = cursor_uint(input, 2);
	uint32_t value = cursor_uint(input, 4) | 1;

	if (offset % 2 && machine.lent)
		memcpy(machine.lent + offset - 1, &value, sizeof(value));
	else if (d->buffer)
		d->buffer->rings[current->vcpu_id].shared->tail += (int32_t)value - 1;
}

static void check_accounts(void)
{
	for (const struct prof_buffer *buffer = prof_session_find(0); buffer;
	     buffer = prof_session_find(buffer->layout.id + 1)) {
		for (unsigned int i = 0; i < buffer->layout.nr_rings; i++) {
			const struct prof_ring *ring = &buffer->rings[i];

			g_assert(ring->taken == ring->stored + ring->lost + ring->filtered);
		}
	}
	g_assert(!machine.lent || !has_secret(machine.lent, LENT_PAGES * PAGE_SIZE));
}

static void die_or_start(struct domain *d)
{
	if (is_control_domain(d))
		d->vcpu[0]->virq_to_evtchn[VIRQ_XENOPROF] ^= 1;
	else if (!is_idle_domain(d))
		((d->is_dying ^= true) ? profiler_domain_dying : profiler_domain_starting)(d);
}

static void step(struct cursor *input)
{
	char action = cursor_uint(input, 1);
	unsigned int who = cursor_uint(input, 1);
	struct domain *d = &machine.domains[who % NR_DOMAINS];

	current = d->vcpu[who / NR_DOMAINS % d->max_vcpus];
	if (action == 'd')
		die_or_start(d);
	else if (action == 'f')
		machine.successes_left = who;
	else if (action == 'h')
		cpu_notifier->notifier_call(cpu_notifier, who % NOTIFY_DONE, NULL);
	else if (action == 't' && xchg(&the_timer->is_set, false))
		the_timer->function(NULL);
	else if (d->is_dying)
		return;
	else if (action == 'c' && !is_idle_domain(d))
		call(d, input);
	else if (action == 'w')
		scribble(d, input);
	else if (action == 's') {
		machine.mode = cursor_uint(input, 1) % 4;
		take_samples(cursor_uint(input, 1));
	}
}

void fuzz(struct cursor input)
{
	machine_boot();
	for (int i = 0; i < MAX_STEPS && cursor_left(&input); i++)
		step(&input);
	check_accounts();

	/* The collector dies, and Xen cleans up by itself. */
	machine.vcpus[0][0].virq_to_evtchn[VIRQ_XENOPROF] = 0;
	while (xchg(&the_timer->is_set, false))
		the_timer->function(NULL);
	machine_halt();
}
