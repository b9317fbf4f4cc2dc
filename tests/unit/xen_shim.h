/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the place of the profiler's compat.h, so that its real source builds as a user program. */
#ifndef XENOPROF_TESTS_UNIT_XEN_SHIM_H
#define XENOPROF_TESTS_UNIT_XEN_SHIM_H

#define PROFILER_COMPAT_H

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "xenoprof2.h"

#define PAGE_SIZE 4096
#define NR_CPUS 512
#define MB(n) ((n) * (1UL << 20))
#define MICROSECS(n) ((s_time_t)(n)*1000)
#define MILLISECS(n) ((s_time_t)(n)*1000000)
#define DIV_ROUND_UP(n, d) (((n) + (d)-1) / (d))
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)

#define __cacheline_aligned
#define __read_mostly
#define cf_check
#define noinline
#define ASSERT g_assert
#define ACCESS_ONCE(x) (x)
#define min MIN

#define read_atomic(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define write_atomic(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
#define xchg(p, value) __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST)
#define test_and_set_bool(flag) xchg(&(flag), true)
#define test_and_clear_bool(flag) xchg(&(flag), false)
#define cmpxchg __sync_val_compare_and_swap
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)

#define xzalloc_flex_struct(type, field, nr) \
	((type *)g_malloc0(sizeof(type) + (nr) * sizeof(((type *)0)->field[0])))
#define xzalloc(type) g_new0(type, 1)
#define xzalloc_array g_new0
#define xfree g_free
#define XFREE(pointer) g_clear_pointer(&(pointer), g_free)

typedef int64_t s_time_t;
typedef uint64_t mfn_t;
typedef bool cpumask_t;

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD(name) struct list_head name = { &name, &name }
#define list_empty(head) ((head)->next == (head))
#define list_first_entry(head, type, member) ((type *)(head)->next)
#define list_walk(at, head, member, way) \
	for (at = (void *)(head)->way; (void *)at != (head); at = (void *)at->member.way)
#define list_for_each_entry(at, head, member) list_walk(at, head, member, next)
#define list_for_each_entry_reverse(at, head, member) list_walk(at, head, member, prev)
#define list_for_each_entry_safe(at, following, head, member) \
	for (at = (void *)(head)->next;                       \
	     (void *)at != (head) && (following = (void *)at->member.next); at = following)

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

#define list_entry(entry, type, member) ((type *)(entry))

struct cpu_user_regs;
struct domain;
struct notifier_block;
struct vcpu;

/* Stands in for the guest handle of a hypercall's argument. */
struct argument_buffer {
	uint8_t *bytes;
	size_t size;
};

#undef XEN_GUEST_HANDLE_PARAM
#define XEN_GUEST_HANDLE_PARAM(type) struct argument_buffer

#endif
