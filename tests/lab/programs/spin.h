/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that takes a known time, however fast the code runs. */
#ifndef XENOPROF_TESTS_LAB_PROGRAMS_SPIN_H
#define XENOPROF_TESTS_LAB_PROGRAMS_SPIN_H

#include "arch/native.h"

#define SLICE_CYCLES native_ticks_a_millisecond()

/* The text keeps the compiler from merging functions that are alike. */
#define DEFINE_SPINNER(name)                                  \
	void name(uint64_t cycles);                           \
	__attribute__((noipa)) void name(uint64_t cycles)     \
	{                                                     \
		uint64_t until = native_ticks() + cycles;     \
                                                              \
		while (native_ticks() < until)                \
			for (int i = 0; i < 5000; i++)        \
				__asm__ volatile("# " #name); \
	}

/* After a call, so that it is not turned into a jump. */
#define KEEP_FRAME() __asm__ volatile("")

#endif
