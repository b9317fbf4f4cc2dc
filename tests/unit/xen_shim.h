/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the place of the profiler's compat.h, so that its real source builds as a user program. */
#ifndef XENOPROF_TESTS_UNIT_XEN_SHIM_H
#define XENOPROF_TESTS_UNIT_XEN_SHIM_H

#define OPROFILE_COMPAT_H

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
#define size_param(name, variable) _Static_assert(sizeof(variable), name)

#define read_atomic(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define write_atomic(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
#define xchg(p, value) __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST)
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)

#define xzalloc_flex_struct(type, field, nr) \
	((type *)g_malloc0(sizeof(type) + (nr) * sizeof(((type *)0)->field[0])))
#define xfree g_free

typedef int64_t s_time_t;
typedef uint64_t mfn_t;

struct list_head {
	struct list_head *next, *prev;
};

#endif
