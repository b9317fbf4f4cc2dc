/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As much of Xen as the profiler's sessions and hypercalls use, for one CPU and no hardware. */
#ifndef XENOPROF_TESTS_FUZZ_XEN_SHIM_H
#define XENOPROF_TESTS_FUZZ_XEN_SHIM_H

#include <stdint.h>
#include <xen/xenoprof.h>

#include "../../unit/xen_shim.h"

#define CONFIG_DEBUG
#define CONFIG_XENOPROF2_CLASSIC

#define max MAX
#define atomic_read(counter) (*(counter))
#define unlikely(condition) (condition)
#define ARRAY_SIZE G_N_ELEMENTS
#define ROUNDUP(n, to) (DIV_ROUND_UP(n, to) * (to))
#define SECONDS(n) (1000 * MILLISECS(n))
#define SWAP(a, b) ((b) = xchg(&(a), b))
#define smp_mb() ((void)0)
#define smp_rmb() ((void)0)
#define array_index_nospec(index, size) (index)

/* Bitmaps. */
#define BITS_TO_LONGS(bits) DIV_ROUND_UP(bits, 64)
#define test_bit(bit, map) ((map)[(bit) / 64] >> (bit) % 64 & 1)
#define __set_bit(bit, map) ((map)[(bit) / 64] |= 1UL << (bit) % 64)
#define __clear_bit(bit, map) ((map)[(bit) / 64] &= ~(1UL << (bit) % 64))
#define find_first_bit(map, size) find_next_bit(map, size, 0)

/* In these tests, only the first word can have bits set. */
static inline unsigned int find_next_bit(const unsigned long *map, unsigned int size,
					 unsigned int from)
{
	return *map >> from ? from + __builtin_ctzl(*map >> from) : size;
}

static inline bool memchr_inv(const void *bytes, int value, size_t size)
{
	return size && (*(const uint8_t *)bytes != value ||
			memcmp(bytes, (const char *)bytes + 1, size - 1));
}

extern s_time_t clock_ns;
#define NOW() (++clock_ns)

/* Taking a lock twice would hang Xen, so here it fails an assertion. */
typedef bool spinlock_t;
#define DEFINE_SPINLOCK(name) spinlock_t name
#define spin_trylock(lock) (!xchg(lock, true))
#define spin_lock(lock) g_assert(spin_trylock(lock))
#define spin_is_locked(lock) (*(lock))
#define spin_unlock(lock) g_assert(xchg(lock, false))

/* The one CPU. */
#define nr_cpu_ids 1
#define cpu_online_map \
	(cpumask_t)    \
	{              \
		true   \
	}
#define num_online_cpus() 1
#define smp_processor_id() 0
#define for_each_online_cpu(cpu) for (cpu = 0; cpu < 1; cpu++)
#define cpu_online(cpu) true
#define cpumask_set_cpu(cpu, mask) (*(mask) = true)
#define cpumask_clear(mask) (*(mask) = false)
#define cpumask_and(to, a, b) (*(to) = true)
#define cpumask_or(to, a, b) (*(to) = true)
#define on_selected_cpus(mask, function, data, wait) function(data)
#define local_irq_count(cpu) 0
#define local_irq_is_enabled() false
#define local_irq_save(flags) ((flags) = 0)
#define local_irq_restore(flags) ((void)(flags))
#define local_irq_disable() ((void)0)
#define local_irq_enable() ((void)0)
#define prof_trigger_continuation() ((void)0)
#define get_cpu_maps() (!prof_fails_now())
#define put_cpu_maps() ((void)0)

enum { CPU_DOWN_PREPARE, CPU_DOWN_FAILED, CPU_DEAD, CPU_ONLINE, NOTIFY_DONE };

struct timer {
	void (*function)(void *data);
	bool is_set;
	s_time_t expires;
};

struct tasklet {
	void (*function)(void *data);
	bool is_scheduled;
};

/* The heartbeat's timer, and the vCPU scan's. */
#define NR_TIMERS 2
extern struct timer *the_timers[NR_TIMERS];
void init_timer(struct timer *timer, void (*function)(void *data), void *data, unsigned int cpu);
extern struct tasklet *the_tasklet;
#define set_timer(timer, when) ((timer)->is_set = true)
#define kill_timer(timer) ((timer)->is_set = false)
#define softirq_tasklet_init(tasklet, to_call, data) \
	((the_tasklet = (tasklet))->function = (to_call))
#define tasklet_schedule(tasklet) ((tasklet)->is_scheduled = true)
#define tasklet_kill(tasklet) ((tasklet)->is_scheduled = false)

/* Domains. */
#define MAX_VCPUS 65
#define VPF_down 1
enum { _VPF_down, _VPF_blocked_in_xen };
enum { RUNSTATE_running, RUNSTATE_runnable, RUNSTATE_blocked, RUNSTATE_offline };

struct vcpu_runstate_info {
	int state;
	s_time_t state_entry_time;
	uint64_t time[4];
};

struct vcpu {
	struct domain *domain;
	unsigned int vcpu_id;
	uint32_t virq_to_evtchn[NR_VIRQS];
	bool is_running;
	unsigned long pause_flags;
	unsigned int processor;
	struct vcpu_runstate_info runstate;
	struct timer singleshot_timer;
};

struct domain {
	domid_t domain_id;
	unsigned int max_vcpus;
	bool is_hvm, is_dying, creation_finished, is_protected, is_shutting_down;
	int pause_count;
	spinlock_t lock;
	int references;
	uint8_t handle[16];
	struct vcpu *vcpu[MAX_VCPUS];
};

extern struct vcpu *current, *idle_vcpu[1];
struct domain *rcu_lock_domain_by_id(domid_t domid);
struct domain *get_domain_by_id(domid_t domid);
#define rcu_unlock_domain(d) ((void)0)
#define rcu_read_lock(lock) ((void)0)
#define rcu_read_unlock(lock) ((void)0)
#define for_each_domain(d) for (unsigned int id = 0; (d = rcu_lock_domain_by_id(id)); id++)
#define domain_vcpu(d, id) ((id) < (d)->max_vcpus ? (d)->vcpu[id] : NULL)
#define get_cpu_current(cpu) current
#define vcpu_runstate_get(v, to) (*(to) = (v)->runstate)
#define get_domain(d) (++(d)->references)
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
#define prof_domain_is_locked(d) ((d)->lock)
#define prof_xsm_control(d) 0
#define prof_xsm_guest(d) 0
#define prof_xsm_inspect(collector, d) ((d)->is_protected ? -EACCES : 0)

/* Memory.  The fuzzer's input decides whether an allocation fails. */
bool prof_fails_now(void);

struct page_info {
	uint8_t *bytes;
	int references;
};

void *alloc_xenheap_pages(unsigned int order, unsigned int flags);
void free_xenheap_pages(void *pages, unsigned int order);
struct page_info *prof_get_guest_page(struct domain *d, uint64_t gfn);
#define prof_get_present_page prof_get_guest_page
#define __map_domain_page(page) ((page)->bytes)
#define unmap_domain_page(bytes)
#define page_to_mfn(page) ((mfn_t)(page))
#define virt_to_maddr(pages) 0x1000
#define share_xen_page_with_guest(page, d, flags) g_assert(!(d)->is_hvm)
#define prof_guest_frame(d, mfn) \
	(prof_fails_now() ? NULL : (void *)((struct page_info *)(mfn))->bytes)
#define prof_guest_still_owns(page) true
#define put_page(page) g_assert((page)->references-- > 0)

/* Hypercalls.  A copy faults where it passes the end of the caller's buffer. */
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

/* What xen/profiler.h declares. */
extern bool prof_wants_domains, prof_wants_idle;
bool prof_nmi_continuation(void);
void prof_classic_free(struct domain *d);
void prof_heartbeat_now(void);
void prof_hold_source(bool is_held);

#endif
