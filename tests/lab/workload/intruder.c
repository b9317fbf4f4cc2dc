// SPDX-License-Identifier: GPL-2.0-only
/* Calls each of the profiler's operations from a guest's kernel, and shows the results. */
#include <linux/module.h>

#include <asm/xen/hypercall.h>

static int results[64];
module_param_array(results, int, NULL, 0444);

static int __init intruder_init(void)
{
	static u64 argument[64];

	for (long op = 0; op < ARRAY_SIZE(results); op++)
		results[op] = _hypercall2(int, xenoprof_op, op, argument);
	return 0;
}

static void __exit intruder_exit(void)
{
}

module_init(intruder_init);
module_exit(intruder_exit);
MODULE_DESCRIPTION("Tries the profiler's hypercall from a guest");
MODULE_LICENSE("GPL");
