// SPDX-License-Identifier: GPL-2.0-only
/* Reads the first four counters with RDPMC, 250 times each, and tells what it got. */
#include <asm/asm.h>
#include <linux/module.h>

static unsigned long seen;
module_param(seen, ulong, 0444);
static int faults;
module_param(faults, int, 0444);

static int __init peeper_init(void)
{
	for (int i = 0; i < 1000; i++) {
		unsigned long low = 1, high = 1;
		int has_faulted = 1;

		asm volatile("1: rdpmc; xor %2, %2; 2:\n" _ASM_EXTABLE(1b, 2b)
			     : "+a"(low), "+d"(high), "+r"(has_faulted)
			     : "c"(i % 4));
		faults += has_faulted;
		seen |= high << 32 | low;
	}
	return 0;
}

static void __exit peeper_exit(void)
{
}

module_init(peeper_init);
module_exit(peeper_exit);
MODULE_DESCRIPTION("A guest that looks at the host's counters");
MODULE_LICENSE("GPL");
