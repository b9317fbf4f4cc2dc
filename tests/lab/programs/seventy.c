// SPDX-License-Identifier: GPL-2.0-or-later
/* Spends 70 and 30% of its own time in two functions, and between them makes Xen work. */
#include <stddef.h>
#include <sys/mman.h>

#include "spin.h"

#define PAGES 4

DEFINE_SPINNER(user_seventy)
DEFINE_SPINNER(user_thirty)

int main(void)
{
	for (;;) {
		/* In equal slices, so that time without a CPU costs each alike. */
		for (int slice = 0; slice < 10; slice++)
			(slice % 3 == 2 ? user_thirty : user_seventy)(SLICE_CYCLES);
		munmap(mmap(NULL, PAGES * 4096, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
		       PAGES * 4096);
	}
}
