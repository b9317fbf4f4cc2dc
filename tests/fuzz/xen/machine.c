// SPDX-License-Identifier: GPL-2.0-or-later
#include "machine.h"

#include "../../../xen/arch/x86/oprofile/counters.h"
#include "../../../xen/arch/x86/oprofile/guest.h"
#include "../../../xen/arch/x86/oprofile/nmi_timer.h"
#include "../../../xen/arch/x86/oprofile/pages.h"
#include "../../../xen/arch/x86/oprofile/pmu.h"
#include "../../../xen/arch/x86/oprofile/stack.h"

/* As if the heap had no larger piece, which keeps each run short. */
#define MAX_ALLOCATION 140

struct machine machine;
struct vcpu *current, *idle_vcpu[1];
struct notifier_block *cpu_notifier;
struct timer *the_timer;
s_time_t clock_ns;

static unsigned long pages_used;
static uint8_t own_bytes[OWN_PAGES][PAGE_SIZE];

void machine_boot(void)
{
	static const unsigned int vcpus[NR_DOMAINS] = { 1, 2, MAX_VCPUS, 1 };
	extern int (*const initcall)(void);

	machine = (struct machine){};
	for (unsigned int i = 0; i < NR_DOMAINS; i++) {
		struct domain *d = &machine.domains[i];

		*d = (struct domain){ .domain_id = i + 1 < NR_DOMAINS ? i : DOMID_IDLE,
				      .max_vcpus = vcpus[i],
				      .is_hvm = i == 2 };
		for (unsigned int n = 0; n < d->max_vcpus; n++)
			*(d->vcpu[n] = &machine.vcpus[i][n]) =
				(struct vcpu){ d, n, .virq_to_evtchn[VIRQ_XENOPROF] = 1 };
	}
	for (unsigned int i = 0; i < OWN_PAGES; i++)
		machine.own[i].bytes = own_bytes[i];
	idle_vcpu[0] = machine.vcpus[NR_DOMAINS - 1];
	clock_ns = 0;
	initcall();
}

void machine_halt(void)
{
	for (unsigned int i = 0; i < NR_DOMAINS; i++) {
		g_assert(!machine.domains[i].references && !machine.domains[i].buffer);
		profiler_domain_destroyed(&machine.domains[i]);
	}
	g_assert(!pages_used && !machine.is_sampling && !machine.lent);
	for (unsigned int i = 0; i < OWN_PAGES; i++)
		g_assert(!machine.own[i].references);
}

bool prof_fails_now(void)
{
	return machine.successes_left && !--machine.successes_left;
}

struct domain *rcu_lock_domain_by_id(domid_t domid)
{
	return domid < NR_DOMAINS - 1 ? &machine.domains[domid] : NULL;
}

/* Only one domain here can take part by the classic protocol, and it gets its pages once. */
void *alloc_xenheap_pages(unsigned int order, unsigned int flags)
{
	g_assert(1 << order == LENT_PAGES && !machine.lent);
	return machine.lent = g_malloc(LENT_PAGES * PAGE_SIZE);
}

void free_xenheap_pages(void *pages, unsigned int order)
{
	g_assert(pages == machine.lent && !memchr_inv(pages, 0, PAGE_SIZE << order));
	g_clear_pointer(&machine.lent, g_free);
}

struct page_info *prof_get_guest_page(struct domain *d, uint64_t gfn)
{
	return gfn < OWN_PAGES && ++machine.own[gfn].references ? &machine.own[gfn] : NULL;
}

int prof_pages_alloc(struct prof_pages *pages, unsigned int nr)
{
	if (nr > MAX_ALLOCATION || prof_fails_now())
		return -ENOMEM;
	*pages = (struct prof_pages){ g_malloc0(nr * PAGE_SIZE), g_new0(mfn_t, nr), nr };
	pages_used += nr;
	return 0;
}

void prof_pages_free(struct prof_pages *pages)
{
	g_free(pages->va);
	g_free(pages->mfns);
	pages_used -= pages->nr;
}

unsigned long prof_pages_used(void)
{
	return pages_used;
}

/* The hardware, which the lab tests. */

static bool is_available(void)
{
	return true;
}

static int start_source(s_time_t period)
{
	g_assert(period > 0 && !machine.is_sampling);
	machine.is_sampling = !prof_fails_now();
	return machine.is_sampling ? 0 : -EIO;
}

static void stop_source(void)
{
	g_assert(xchg(&machine.is_sampling, false));
}

#define SOURCE(name) \
	const struct prof_source prof_##name##_source = { is_available, start_source, stop_source }
SOURCE(timer);
SOURCE(hpet);
SOURCE(pit);
SOURCE(counters);
SOURCE(meter);

bool prof_classify_guest(const struct cpu_user_regs *regs, enum prof_trigger trigger,
			 struct xenoprof2_sample *sample)
{
	sample->mode = machine.mode;
	return machine.mode == XENOPROF2_MODE_KERNEL || machine.mode == XENOPROF2_MODE_USER;
}

unsigned int prof_stack_room;

int prof_stacks_configure(const struct xenoprof2_stacks *settings)
{
	prof_stack_room = settings->is_on ? 2 * XENOPROF2_MIN_STACK_ROOM : 0;
	return 0;
}

void prof_stack_capture(struct prof_parts *parts, const struct cpu_user_regs *regs, bool in_guest)
{
	for (; parts->next < parts->end; parts->next += sizeof(regs->rip))
		memcpy(parts->next, &regs->rip, sizeof(regs->rip));
}

int prof_peek_vcpu(struct xenoprof2_peek *peek)
{
	return -ESRCH;
}

int prof_counters_set_events(const struct xenoprof2_events *events)
{
	g_assert(!machine.is_sampling);
	return 0;
}

void prof_counters_describe(struct xenoprof2_pmu *info, bool nmis_are_quiet)
{
	*info = (struct xenoprof2_pmu){};
}

bool prof_counters_nmi(const struct cpu_user_regs *regs)
{
	return false;
}

bool prof_nmi_timer_nmi(const struct cpu_user_regs *regs, bool rendezvous)
{
	return false;
}

bool prof_pmu_absorb_nmi(bool explained)
{
	return explained;
}
