// SPDX-License-Identifier: GPL-2.0-only
/* An invited guest's kernel that scribbles on the page it shares, and calls with nonsense. */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/random.h>
#include <xen/page.h>

#include <asm/xen/hypercall.h>

enum { STATUS = 64, SHARE, LEAVE, FETCH, SEND };

static unsigned long shares, overwritten;
module_param(shares, ulong, 0444);
module_param(overwritten, ulong, 0444);

static struct task_struct *thread;
static u64 page[PAGE_SIZE / 8] __aligned(PAGE_SIZE), argument[2048];

static int call(int op, u64 invitation, u64 first, u64 second)
{
	argument[0] = invitation;
	argument[1] = first;
	argument[2] = second;
	return _hypercall2(int, xenoprof_op, op, argument);
}

static int run(void *unused)
{
	u64 *shared = (u64 *)get_zeroed_page(GFP_KERNEL), invitation;

	call(STATUS, 0, 0, 0);
	invitation = argument[0];
	while (!kthread_should_stop()) {
		u64 noise = get_random_u64();

		call(LEAVE, 0, 0, 0);
		call(SHARE, invitation, noise >> noise % 64, noise & 0x40);
		shares += !call(SHARE, invitation, virt_to_gfn(shared), 0);
		for (int i = 0; i < 100; i++) {
			memset64(page, noise + i, ARRAY_SIZE(page));
			memcpy(shared, page, PAGE_SIZE);
			overwritten += !!memcmp(shared, page, PAGE_SIZE);
		}
		call(FETCH, invitation, noise, noise << 32 | (noise & 3));
		call(SEND, invitation, noise >> noise % 64, noise);
		cond_resched();
	}
	call(LEAVE, 0, 0, 0);
	free_page((unsigned long)shared);
	return 0;
}

static int __init scribbler_init(void)
{
	thread = kthread_run(run, NULL, "scribbler");
	return PTR_ERR_OR_ZERO(thread);
}

static void __exit scribbler_exit(void)
{
	kthread_stop(thread);
}

module_init(scribbler_init);
module_exit(scribbler_exit);
MODULE_DESCRIPTION("Misuses the profiler's operations for guests");
MODULE_LICENSE("GPL");
