// SPDX-License-Identifier: GPL-2.0-or-later
/* Known stacks: "chain calls" goes into the kernel and Xen, and "chain leaf" has a leaf called 3:1.
 */
#include <string.h>
#include <sys/mman.h>

#include "spin.h"

#define TURNS 200000

static __attribute__((noipa)) void leaf(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

#define DEFINE_CALLER(name, call)                     \
	static __attribute__((noipa)) void name(void) \
	{                                             \
		call;                                 \
		KEEP_FRAME();                         \
	}

static char page[4096] __attribute__((aligned(4096))) = { 1 };
static int protection;

/* A PV guest changes its page tables by hypercall. */
DEFINE_CALLER(b, mprotect(page, sizeof(page), PROT_READ | (protection ^= PROT_WRITE)))
DEFINE_CALLER(a, b())
DEFINE_CALLER(often, leaf(3 * TURNS))
DEFINE_CALLER(seldom, leaf(TURNS))

int main(int argc, char **argv)
{
	int makes_calls = argc > 1 && !strcmp(argv[1], "calls");

	for (page[0] = 2;;) {
		if (makes_calls) {
			a();
		} else {
			often();
			seldom();
		}
	}
}
