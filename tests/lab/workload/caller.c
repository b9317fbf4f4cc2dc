// SPDX-License-Identifier: GPL-2.0-only
/* Makes a known number of a hypercall that a running Linux has no use for. */
#include <asm/xen/hypercall.h>
#include <linux/module.h>

#define NO_SUCH_ASSIST 31

static int calls;
module_param(calls, int, 0);

static int __init caller_init(void)
{
	for (int i = 0; i < calls; i++)
		HYPERVISOR_vm_assist(VMASST_CMD_enable, NO_SUCH_ASSIST);
	return 0;
}

static void __exit caller_exit(void)
{
}

module_init(caller_init);
module_exit(caller_exit);
MODULE_DESCRIPTION("A workload of hypercalls");
MODULE_LICENSE("GPL");
