/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As much of Xen as the profiler's sessions and hypercalls use, for one CPU and no hardware. */
#ifndef XENOPROF_TESTS_FUZZ_XEN_SHIM_H
#define XENOPROF_TESTS_FUZZ_XEN_SHIM_H

#include <errno.h>
#include <stdint.h>
#include <xen/xenoprof.h>

#include "../../unit/xen_shim.h"

#define CONFIG_DEBUG
#define CONFIG_XENOPROF2_CLASSIC

#define cf_check
#define noinline
#define __init
#define __initcall(function) int (*const initcall)(void) = function
#define unlikely(condition) (condition)
#define ASSERT g_assert
#define ACCESS_ONCE(x) (x)
#define ARRAY_SIZE G_N_ELEMENTS
#define ROUNDUP(n, to) (DIV_ROUND_UP(n, to) * (to))
#define SECONDS(n) (1000 * MILLISECS(n))
#define min MIN
#define smp_mb() ((void)0)
#define smp_rmb() ((void)0)
#define array_index_nospec(index, size) (index)
#define test_and_set_bool(flag) xchg(&(flag), true)
#define test_and_clear_bool(flag) xchg(&(flag), false)
#define XEN_VIRT_END 0xffff82d080000000
#define X86_EFLAGS_IF 0x200

static inline bool memchr_inv(const void *bytes, int value, size_t size)
{
	return size && (*(const uint8_t *)bytes != value ||
			memcmp(bytes, (const char *)bytes + 1, size - 1));
}

extern s_time_t clock_ns;
#define NOW() (++clock_ns)

/* Lists. */
#define LIST_HEAD(name) struct list_head name = { &name, &name }
#define list_empty(head) ((head)->next == (head))
#define list_first_entry(head, type, member) ((type *)(head)->next)
#define list_walk(at, head, member, way) \
	for (at = (void *)(head)->way; (void *)at != (head); at = (void *)at->member.way)
#define list_for_each_entry(at, head, member) list_walk(at, head, member, next)
#define list_for_each_entry_reverse(at, head, member) list_walk(at, head, member, prev)

static inline void list_add_tail(struct list_head *entry, struct list_head *head)
{
	*entry = (struct list_head){ head, head->prev };
	head->prev = head->prev->next = entry;
}

static inline void list_del(struct list_head *entry)
{
	entry->prev->next = entry->next;
	entry->next->prev = entry->prev;
}

/* To take a lock twice would hang. */
typedef bool spinlock_t;
#define DEFINE_SPINLOCK(name) spinlock_t name
#define spin_trylock(lock) (!xchg(lock, true))
#define spin_lock(lock) g_assert(spin_trylock(lock))
#define spin_unlock(lock) g_assert(xchg(lock, false))

/* The one CPU. */
typedef bool cpumask_t;
#define nr_cpu_ids 1
#define cpu_online_map \
	(cpumask_t)    \
	{              \
		true   \
	}
#define num_online_cpus() 1
#define smp_processor_id() 0
#define for_each_online_cpu(cpu) for (cpu = 0; cpu < 1; cpu++)
#define cpumask_test_cpu(cpu, mask) (*(mask))
#define cpumask_set_cpu(cpu, mask) (*(mask) = true)
#define cpumask_clear(mask) (*(mask) = false)
#define cpumask_and(to, a, b) (*(to) = true)
#define cpumask_or(to, a, b) (*(to) = true)
#define DEFINE_PER_CPU(type, name) type name
#define this_cpu(name) (name)
#define on_selected_cpus(mask, function, data, wait) function(data)
#define local_irq_count(cpu) 0
#define local_irq_is_enabled() false
#define local_irq_save(flags) ((flags) = 0)
#define local_irq_restore(flags) ((void)(flags))
#define trigger_nmi_continuation() ((void)0)
#define get_cpu_maps() (!prof_fails_now())
#define put_cpu_maps() ((void)0)

enum { CPU_DOWN_PREPARE, CPU_DOWN_FAILED, CPU_DEAD, CPU_ONLINE, NOTIFY_DONE };

struct notifier_block {
	int (*notifier_call)(struct notifier_block *block, unsigned long action, void *cpu);
};

struct timer {
	void (*function)(void *data);
	bool is_set;
};

extern struct notifier_block *cpu_notifier;
extern struct timer *the_timer;
#define register_cpu_notifier(block) (cpu_notifier = (block))
#define init_timer(timer, to_call, data, cpu) ((the_timer = (timer))->function = (to_call))
#define set_timer(timer, when) ((timer)->is_set = true)
#define DECLARE_SOFTIRQ_TASKLET(name, function, data) void (*name)(void *) = function
#define tasklet_schedule(tasklet) (*(tasklet))(NULL)

/* Domains. */
#define MAX_VCPUS 65

struct vcpu {
	struct domain *domain;
	unsigned int vcpu_id;
	uint32_t virq_to_evtchn[NR_VIRQS];
	bool is_running;
};

struct domain {
	domid_t domain_id;
	unsigned int max_vcpus;
	bool is_hvm, is_dying;
	spinlock_t lock;
	int references;
	uint8_t handle[16];
	struct vcpu *vcpu[MAX_VCPUS];
	struct prof_buffer *buffer;
	void *classic_pages;
};

extern struct vcpu *current, *idle_vcpu[1];
struct domain *rcu_lock_domain_by_id(domid_t domid);
#define rcu_unlock_domain(d) ((void)0)
#define get_knownalive_domain(d) ((d)->references++)
#define put_domain(d) g_assert((d)->references-- > 0)
#define domain_lock(d) spin_lock(&(d)->lock)
#define domain_unlock(d) spin_unlock(&(d)->lock)
#define is_control_domain(d) (!(d)->domain_id)
#define is_idle_domain(d) ((d)->domain_id == DOMID_IDLE)
#define is_idle_vcpu(v) is_idle_domain((v)->domain)
#define is_hvm_domain(d) ((d)->is_hvm)
#define is_pv_64bit_domain(d) (!(d)->is_hvm)
#define for_each_vcpu(d, v) for (unsigned int n = 0; n < (d)->max_vcpus && (v = (d)->vcpu[n]); n++)
#define send_guest_vcpu_virq(v, virq) g_assert((v)->domain)
#define prof_domain_buffer(d) ((d)->buffer)
#define prof_set_domain_buffer(d, to) ((d)->buffer = (to))

/* Memory.  Whether an allocation fails is for the input to say. */
bool prof_fails_now(void);

struct page_info {
	uint8_t *bytes;
	int references;
};

void *alloc_xenheap_pages(unsigned int order, unsigned int flags);
void free_xenheap_pages(void *pages, unsigned int order);
struct page_info *prof_get_guest_page(struct domain *d, uint64_t gfn);
#define page_to_mfn(page) (page)
#define virt_to_maddr(pages) 0x1000
#define prof_classic_pages(d) (&(d)->classic_pages)
#define share_xen_page_with_guest(page, d, flags) g_assert(!(d)->is_hvm)
#define prof_guest_frame(d, page) (prof_fails_now() ? NULL : (void *)(page)->bytes)
#define put_page(page) g_assert((page)->references-- > 0)

/* Hypercalls.  A copy faults where it passes the end of the caller's buffer. */
struct argument_buffer {
	uint8_t *bytes;
	size_t size;
};

#undef XEN_GUEST_HANDLE_PARAM
#define XEN_GUEST_HANDLE_PARAM(type) struct argument_buffer
#define copy_fails(arg, offset, length, to, from) \
	((offset) + (length) > (arg).size || ((length) && !memcpy(to, from, length)))
#define copy_from_guest_offset(to, arg, offset, count) \
	copy_fails(arg, offset, (count) * sizeof(*(to)), to, (arg).bytes + (offset))
#define copy_from_guest(to, arg, count) copy_from_guest_offset(to, arg, 0, count)
#define copy_to_guest_offset(arg, offset, from, count) \
	copy_out_fails(arg, offset, from, (count) * sizeof(*(from)))
#define copy_to_guest(arg, from, count) copy_to_guest_offset(arg, 0, from, count)
#define hypercall_preempt_check() prof_fails_now()
#define hypercall_create_continuation(...) (-ERESTART)

static inline bool copy_out_fails(struct argument_buffer arg, size_t offset, const void *from,
				  size_t size)
{
	return copy_fails(arg, offset, size, arg.bytes + offset, from);
}

long do_xenoprof_op(int op, struct argument_buffer arg);
void profiler_domain_starting(struct domain *d);
void profiler_domain_dying(struct domain *d);
void profiler_domain_destroyed(struct domain *d);

#endif
