/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_ARCH_NATIVE_X86_64_H
#define XENOPROF_ARCH_NATIVE_X86_64_H

#define NATIVE_MACHINE "x86_64"

/* Counters interrupt by NMI, so they also see Xen's code that runs with interrupts off. */
#define NATIVE_HAS_NMI true

/* Guests are PV, PVH or HVM, and an unmodified Xen can be polled or has the classic xenoprof. */
#define NATIVE_HAS_PV 1

/* Kernels are unwound by their tables.  Otherwise Xen follows their frame records. */
#define NATIVE_HAS_ORC true

/* A guest's tasks and page cache can be found in its memory. */
#define NATIVE_CAN_INSPECT true

/* Where Linux puts its image, with or without KASLR.  It is small enough to search. */
#define NATIVE_KERNEL_START 0xffffffff81000000
#define NATIVE_KERNEL_END 0xffffffffc0000000
#define NATIVE_CAN_SEARCH_KERNEL true

/* Linux's modules and generated code lie above this. */
#define NATIVE_KERNEL_CODE_START 0xffffffff80000000

/* Where Linux may map a second copy of its entry code: addresses, each with a comma after it. */
#define NATIVE_TRAMPOLINES

#define NATIVE_MIN_PAGING_LEVELS 4
#define NATIVE_OTHER_PAGING "it is a 32-bit guest"
#define NATIVE_FRAME_MASK ((1ULL << 40) - 1)

/* With page-table isolation, the kernel's root table is so many frames from the user's. */
#define NATIVE_KERNEL_ROOT_OFFSET (-1)

/* The bits of libpfm4's encoding that Xen sets by itself. */
#define NATIVE_EVENT_CONTROL_BITS 0x530000ULL

/* Whether an entry above the last level maps memory, and not a table. */
static inline bool native_is_large_page(uint64_t entry)
{
	return entry & 0x80;
}

/* The two tables of a pair lead to the same tables for user space, in their lower halves. */
static inline bool native_is_isolated_pair(uint64_t user_frame, const uint64_t *user,
					   const uint64_t *kernel)
{
	bool has_user_space = false;

	for (int i = 0; i < 256; i++) {
		if ((user[i] ^ kernel[i]) >> 12 & NATIVE_FRAME_MASK)
			return false;
		has_user_space |= user[i] & 1;
	}
	return user_frame & 1 && has_user_space;
}

/* A clock that is read without entering the kernel, and its ticks in about a millisecond. */
static inline __attribute__((always_inline)) uint64_t native_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

static inline uint64_t native_ticks_a_millisecond(void)
{
	return 2000000;
}

#endif
