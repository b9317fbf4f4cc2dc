// SPDX-License-Identifier: GPL-2.0-only
/* A client of the classic protocol, as the old guest driver was.  It counts what it receives. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/vmalloc.h>
#include <xen/events.h>
#include <xen/page.h>

#include <asm/xen/hypercall.h>

enum { INIT = 0, ENABLE_VIRQ = 8, DISABLE_VIRQ = 11, GET_BUFFER = 14 };

struct ring {
	u32 head, tail, size, vcpu;
	u64 totals[4];
	struct {
		u64 ip;
		u8 mode, event;
	} log[];
};

/* By mode: user, kernel and Xen.  Then those with an address in Xen, and the interrupts. */
static unsigned long counts[5];
module_param_array(counts, ulong, NULL, 0444);

static struct task_struct *thread;
static struct ring *ring;

static int call(int op, void *argument)
{
	return _hypercall2(int, xenoprof_op, op, argument);
}

static irqreturn_t drain(int irq, void *unused)
{
	counts[4]++;
	for (; ring && ring->tail != READ_ONCE(ring->head);
	     ring->tail = (ring->tail + 1) % ring->size) {
		counts[ring->log[ring->tail].mode % 3]++;
		counts[3] += ring->log[ring->tail].ip >> 43 == 0x1ffff0;
	}
	return IRQ_HANDLED;
}

static bool pause_unless_stopped(void)
{
	msleep(50);
	return !kthread_should_stop();
}

/* It lends the addresses of some pages of its own to Xen's, and keeps them for good. */
static void *map(u64 address, size_t size)
{
	char *area = vmalloc(size);

	for (size_t at = 0; area && at < size; at += PAGE_SIZE)
		HYPERVISOR_update_va_mapping((unsigned long)area + at,
					     mfn_pte(PFN_DOWN(address + at), PAGE_KERNEL),
					     UVMF_INVLPG);
	return area;
}

static int run(void *unused)
{
	struct {
		s32 max_samples, count, size;
		u64 address;
	} buffer = { .max_samples = 4000 };
	u8 init[72];

	while (call(INIT, init) || call(GET_BUFFER, &buffer))
		if (!pause_unless_stopped())
			return 0;
	ring = map(buffer.address, buffer.count * buffer.size);
	while (call(ENABLE_VIRQ, NULL))
		if (!pause_unless_stopped())
			return 0;
	while (pause_unless_stopped())
		continue;
	return 0;
}

/* It cannot be unloaded: the guest goes instead. */
static int __init veteran_init(void)
{
	int irq = bind_virq_to_irqhandler(VIRQ_XENOPROF, 0, drain, 0, "veteran", NULL);

	if (irq < 0)
		return irq;
	thread = kthread_run(run, NULL, "veteran");
	return PTR_ERR_OR_ZERO(thread);
}

module_init(veteran_init);
MODULE_DESCRIPTION("Takes samples by the classic xenoprof protocol");
MODULE_LICENSE("GPL");
