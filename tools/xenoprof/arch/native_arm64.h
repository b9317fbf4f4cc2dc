/* SPDX-License-Identifier: GPL-2.0-or-later */
/* native_x86_64.h explains each name. */
#ifndef XENOPROF_ARCH_NATIVE_ARM64_H
#define XENOPROF_ARCH_NATIVE_ARM64_H

#define NATIVE_MACHINE "aarch64"
#define NATIVE_HAS_NMI false
#define NATIVE_HAS_PV 0
#define NATIVE_HAS_ORC false
#define NATIVE_CAN_INSPECT false

/* The image lies anywhere in the vmalloc area, so only its exception vectors lead to it. */
#define NATIVE_KERNEL_START 0xffff800000000000
#define NATIVE_KERNEL_END 0xfffffbfff0000000
#define NATIVE_CAN_SEARCH_KERNEL false
#define NATIVE_KERNEL_CODE_START NATIVE_KERNEL_START

/* With page-table isolation it is in the fixmap, which moved in Linux 6.9. */
#define NATIVE_TRAMPOLINES 0xfffffbfffd800000, 0xffffffffff000000,

#define NATIVE_MIN_PAGING_LEVELS 3
#define NATIVE_OTHER_PAGING "it is 32-bit, or lacks 4 KiB pages with 39 or 48 bits of address"
#define NATIVE_FRAME_MASK ((1ULL << 36) - 1)
#define NATIVE_KERNEL_ROOT_OFFSET 2

#define NATIVE_EVENT_CONTROL_BITS (~0xffffULL)

static inline bool native_is_large_page(uint64_t entry)
{
	return !(entry & 2);
}

/* The user's table maps only the trampoline, which takes one entry. */
static inline bool native_is_isolated_pair(__attribute__((unused)) uint64_t user_frame,
					   const uint64_t *user, const uint64_t *kernel)
{
	int in_user = 0, in_kernel = 0;

	for (int i = 0; i < 512; i++) {
		in_user += user[i] & 1;
		in_kernel += kernel[i] & 1;
	}
	return in_user == 1 && in_kernel > 1;
}

static inline __attribute__((always_inline)) uint64_t native_ticks(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

static inline uint64_t native_ticks_a_millisecond(void)
{
	uint64_t hz;

	__asm__("mrs %0, cntfrq_el0" : "=r"(hz));
	return hz / 1000;
}

#endif
