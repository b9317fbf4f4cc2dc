// SPDX-License-Identifier: GPL-2.0-or-later
/* Spins with stack and frame pointers that lead nowhere, or in a circle. */
#include <stddef.h>

#include "spin.h"

static uint64_t circle[4];

static __attribute__((noipa)) void spin_on(uint64_t sp, uint64_t bp)
{
	uint64_t turns = 200000;

	__asm__ volatile("mov %%rsp, %%r8; mov %%rbp, %%r9; mov %1, %%rsp; mov %2, %%rbp\n"
			 "1: dec %0; jnz 1b\n"
			 "mov %%r8, %%rsp; mov %%r9, %%rbp"
			 : "+c"(turns)
			 : "D"(sp), "S"(bp)
			 : "r8", "r9", "cc");
}

int main(void)
{
	const uint64_t places[] = {
		0,
		1,
		(uintptr_t)circle,
		(uintptr_t)circle + 3,
		0x10000000000, /* Not mapped. */
		0x7ffffffffff8,
		0x8000000000000000,
		0xffff800000000000, /* Xen's table of frames. */
		0xffff82d040200000,
		0xffff830000100000, /* Its code, and all of the host's memory. */
		0xffffffff81000000,
		UINT64_MAX - 7,
	};
	const size_t count = sizeof(places) / sizeof(*places);

	circle[0] = circle[2] = (uintptr_t)circle;
	circle[1] = circle[3] = (uintptr_t)spin_on + 4;
	for (size_t i = 0;; i++)
		spin_on(places[i % count], places[i / count % count]);
}
