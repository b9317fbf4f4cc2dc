// SPDX-License-Identifier: GPL-2.0-only
/* A second module, to be loaded where another has been.  It spins in one function. */
#include <linux/kthread.h>
#include <linux/module.h>

static struct task_struct *thread;

static int other_spin(void *unused)
{
	while (!kthread_should_stop()) {
		for (long i = 0; i < 100000; i++)
			asm volatile("" : "+r"(i));
		cond_resched();
	}
	return 0;
}

static int __init other_init(void)
{
	thread = kthread_run(other_spin, NULL, "other");
	return PTR_ERR_OR_ZERO(thread);
}

static void __exit other_exit(void)
{
	kthread_stop(thread);
}

module_init(other_init);
module_exit(other_exit);
MODULE_DESCRIPTION("A workload of one function");
MODULE_LICENSE("GPL");
