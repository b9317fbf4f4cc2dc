// SPDX-License-Identifier: GPL-2.0-or-later
#include "machine.h"

#include "arch.h"
#include "inject.h"
#include "pages.h"

/* In pages.  Larger allocations fail, which keeps each run short. */
#define MAX_ALLOCATION 32
#define MAX_PAGES 400

struct machine machine;
struct vcpu *current, *idle_vcpu[1];
struct timer *the_timers[NR_TIMERS];
struct tasklet *the_tasklet;
s_time_t clock_ns;

static unsigned long pages_used;
static uint8_t own_bytes[OWN_PAGES][PAGE_SIZE] __attribute__((aligned(8)));

void machine_boot(unsigned int extras)
{
	static const unsigned int vcpus[NR_DOMAINS] = { 1, 2, MAX_VCPUS, 1 };

	machine = (struct machine){};
	for (unsigned int i = 0; i < NR_DOMAINS; i++) {
		struct domain *d = &machine.domains[i];

		*d = (struct domain){ .domain_id = i + 1 < NR_DOMAINS ? i : DOMID_IDLE,
				      .max_vcpus = vcpus[i],
				      .is_hvm = i == 2,
				      .creation_finished = true };
		for (unsigned int n = 0; n < d->max_vcpus; n++)
			*(d->vcpu[n] = &machine.vcpus[i][n]) =
				(struct vcpu){ d, n, .virq_to_evtchn[VIRQ_XENOPROF] = 1 };
	}
	for (unsigned int i = 0; i < OWN_PAGES; i++)
		machine.own[i].bytes = own_bytes[i];
	idle_vcpu[0] = machine.vcpus[NR_DOMAINS - 1];
	clock_ns = 0;
	g_assert(!prof_init(&(struct prof_settings){ .extras = extras, .max_pages = MAX_PAGES }));
}

void machine_halt(void)
{
	g_assert(!prof_exit());
	for (unsigned int i = 0; i < NR_TIMERS; i++)
		g_assert(!the_timers[i] || !the_timers[i]->is_set);
	for (unsigned int i = 0; i < NR_DOMAINS; i++) {
		g_assert(!machine.domains[i].references);
		prof_classic_free(&machine.domains[i]);
	}
	g_assert(!pages_used && !machine.is_sampling && !machine.lent);
	for (unsigned int i = 0; i < OWN_PAGES; i++)
		g_assert(!machine.own[i].references);
}

void init_timer(struct timer *timer, void (*function)(void *data), void *data, unsigned int cpu)
{
	g_assert(!timer->is_set);
	timer->function = function;
	the_timers[the_timers[0] && the_timers[0] != timer] = timer;
}

bool prof_fails_now(void)
{
	return machine.successes_left && !--machine.successes_left;
}

unsigned int prof_injected_failures(void)
{
	return 0;
}

struct domain *get_domain_by_id(domid_t domid)
{
	struct domain *d = rcu_lock_domain_by_id(domid);

	return d && get_domain(d) ? d : NULL;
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
	g_assert(prof_is_allocating() && !prof_is_locked() && !prof_trylock());
	if (nr > MAX_ALLOCATION || prof_fails_now())
		return -ENOMEM;
	*pages = (struct prof_pages){ g_malloc0(nr * PAGE_SIZE), g_new0(mfn_t, nr), .nr = nr };
	pages_used += nr;
	return 0;
}

void prof_pages_free(struct prof_pages *pages)
{
	g_assert(!prof_is_locked());
	g_free(pages->va);
	g_free(pages->mfns);
	pages_used -= pages->nr;
}

unsigned long prof_pages_used(void)
{
	return pages_used;
}

/* Stubs for the hardware-specific code, which the lab tests. */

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
SOURCE(nmi_timer);
SOURCE(counters);
SOURCE(meter);

bool prof_classify(const struct cpu_user_regs *regs, enum prof_trigger trigger,
		   struct xenoprof2_sample *sample)
{
	bool in_guest =
		machine.mode == XENOPROF2_MODE_KERNEL || machine.mode == XENOPROF2_MODE_USER;

	sample->mode = machine.mode;
	sample->ip = in_guest ? 0 : XEN_SECRET;
	return in_guest;
}

unsigned long prof_translate_guest(unsigned long page_table, unsigned int level,
				   unsigned long address)
{
	return address / PAGE_SIZE;
}

/* The page is a block of the heap, so that ASan sees a load that leaves it. */
const void *prof_find_guest_page(unsigned long page_table, unsigned int level,
				 unsigned long address)
{
	static void *page;

	page = page ?: g_malloc0(PAGE_SIZE);
	return address >> 63 ? NULL : page;
}

void prof_stack_capture(struct prof_parts *parts, const struct cpu_user_regs *regs, bool in_guest,
			bool with_user)
{
	for (; parts->next < parts->end; parts->next += sizeof(uint64_t))
		memcpy(parts->next, &(uint64_t){ XEN_SECRET }, sizeof(uint64_t));
}

void prof_peek_vcpu(const struct vcpu *v, struct xenoprof2_peek *peek)
{
	g_assert(!v->domain->is_protected);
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

int prof_arch_init(void)
{
	return 0;
}

void prof_arch_exit(void)
{
}

void prof_arch_describe(struct xenoprof2_info *info)
{
}

bool prof_arch_watch(void)
{
	return false;
}
