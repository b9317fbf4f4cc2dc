// SPDX-License-Identifier: GPL-2.0-only
/*
 * Publishes the guest for which netback or blkback is working on each CPU.
 * Much of that work runs in interrupts, where the current task says nothing
 * about it.  Only the kernel's own tracepoints are used, so the back ends need
 * no change, and can be loaded at any time.
 */

#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/ctype.h>
#include <linux/hash.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/moduleparam.h>
#include <linux/netdevice.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <xen/xen.h>
#include <xen/xenbus.h>

#include "xenoprof.h"

#define MAX_POLLS 8

static bool follow_backends = true;
module_param(follow_backends, bool, 0644);
MODULE_PARM_DESC(follow_backends,
		 "Attribute the work of netback and blkback to the guests they serve");

enum context { IN_TASK, IN_SOFTIRQ, IN_HARDIRQ, NR_CONTEXTS };

struct cpu_state {
	/* A value for xenoprof2_task.serves, by context.  An interrupt's entry is 0 outside it. */
	u32 serves[NR_CONTEXTS];
	u32 of_task;

	const struct net_device *sending_to;
	u32 before_sending;

	/* What the receive softirq is to poll, in order.  The pointers are only compared. */
	const struct napi_struct *polls[MAX_POLLS];
	u32 poll_serves[MAX_POLLS];
	unsigned int nr_polls, next_poll;
};

static DEFINE_PER_CPU(struct cpu_state, cpu_states);

/*
 * A back end passes the same queue pointer to its threads, its interrupt handlers and its requests.
 * A thread's name identifies the guest, so this hash table can map the pointer to the guest.  Each
 * entry is one word and needs no lock.  After a collision, work merely stays unattributed.
 */
#define QUEUE_BITS 12
#define SERVES_BITS 20
static u64 *queues;

static u64 *queue_entry(const void *queue)
{
	return &queues[hash_ptr(queue, QUEUE_BITS)];
}

static u64 queue_tag(const void *queue)
{
	return (unsigned long)queue / sizeof(long) << SERVES_BITS;
}

static u32 guest_of_queue(const void *queue)
{
	u64 serves = READ_ONCE(*queue_entry(queue)) ^ queue_tag(queue);

	return serves >> SERVES_BITS ? 0 : serves;
}

static u32 guest_of_interface(const struct net_device *dev)
{
	struct device *parent = dev ? dev->dev.parent : NULL;

	if (!parent || !parent->bus || strcmp(parent->bus->name, "xen-backend"))
		return 0;
	return XENOPROF2_SERVES_NETWORK | (u16)to_xenbus_device(parent)->otherend_id;
}

/* Parses a name such as "vif3.0-q0-dealloc".  The toolstack can give the interface any name. */
static u32 guest_of_netback_thread(char *name)
{
	char *queue = strnstr(name, "-q", TASK_COMM_LEN);
	u32 serves;

	if (!queue || (queue[2] && !isdigit(queue[2])))
		return 0;

	*queue = '\0';
	rcu_read_lock();
	serves = guest_of_interface(dev_get_by_name_rcu(&init_net, name));
	rcu_read_unlock();
	return serves;
}

/* Parses a name such as "3.xvda-0". */
static u32 guest_of_blkback_thread(const char *name)
{
	u16 domid;
	char disk;

	if (!isdigit(*name) || sscanf(name, "%hu.%c", &domid, &disk) != 2 || !islower(disk))
		return 0;
	return XENOPROF2_SERVES_DISK | domid;
}

/*
 * Returns the guest that @task serves, or 0.  Records its queue in the table, or removes the queue
 * if the thread is exiting.
 */
static u32 follow_thread(struct task_struct *task)
{
	char name[TASK_COMM_LEN];
	u32 serves;

	if ((task->flags & (PF_KTHREAD | PF_IDLE | PF_WQ_WORKER)) != PF_KTHREAD)
		return 0;

	strscpy(name, task->comm, sizeof(name));
	serves = guest_of_blkback_thread(name) ?: guest_of_netback_thread(name);
	if (serves) {
		const void *queue = kthread_data(task);
		u64 entry = task->flags & PF_EXITING ? 0 : queue_tag(queue) | serves;

		if (READ_ONCE(*queue_entry(queue)) != entry)
			WRITE_ONCE(*queue_entry(queue), entry);
	}
	return serves;
}

static enum context this_context(void)
{
	if (hardirq_count())
		return IN_HARDIRQ;
	return in_serving_softirq() ? IN_SOFTIRQ : IN_TASK;
}

static void set_serves(enum context context, u32 serves)
{
	u32 *all = this_cpu_ptr(&cpu_states)->serves;
	struct xenoprof2_task *slot = xenoprof_this_cpu_slot();

	/* An interrupt between the two writes publishes the same value when it ends. */
	WRITE_ONCE(all[context], serves);
	if (slot)
		WRITE_ONCE(slot->serves, all[IN_HARDIRQ] ?: all[IN_SOFTIRQ] ?: all[IN_TASK]);
}

/*
 * Attributes this CPU's work to @serves: in a task until its work changes, and in an interrupt
 * until it ends.  Does nothing in an interrupt that has no entry and exit tracepoints.
 */
static void claim(u32 serves)
{
	struct cpu_state *state = this_cpu_ptr(&cpu_states);
	enum context context = this_context();

	if (context == IN_TASK)
		set_serves(context, serves ?: state->of_task);
	else if (state->serves[context])
		set_serves(context, serves ?: XENOPROF2_SERVES_NOBODY);
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	if (prev->flags & PF_EXITING)
		follow_thread(prev);
	__this_cpu_write(cpu_states.of_task, follow_thread(next));
	claim(0);
}

static void on_irq_entry(void *unused, int irq, struct irqaction *action)
{
	set_serves(IN_HARDIRQ, guest_of_queue(action->dev_id) ?: XENOPROF2_SERVES_NOBODY);
}

static void on_irq_exit(void *unused, int irq, struct irqaction *action, int result)
{
	set_serves(IN_HARDIRQ, 0);
}

/*
 * No tracepoint comes before a poll.  But the softirq takes this CPU's whole
 * list, and polls it in order, so the end of one poll tells which is next.
 */
static void list_polls(struct cpu_state *state)
{
	const struct napi_struct *napi;
	unsigned long flags;

	state->nr_polls = state->next_poll = 0;
	local_irq_save(flags);
	list_for_each_entry(napi, &this_cpu_ptr(&softnet_data)->poll_list, poll_list) {
		state->polls[state->nr_polls] = napi;
		state->poll_serves[state->nr_polls] = guest_of_interface(napi->dev);
		if (++state->nr_polls == MAX_POLLS)
			break;
	}
	local_irq_restore(flags);
}

static void claim_next_poll(const struct cpu_state *state)
{
	claim(state->next_poll < state->nr_polls ? state->poll_serves[state->next_poll] : 0);
}

static void on_softirq_entry(void *unused, unsigned int vector)
{
	struct cpu_state *state = this_cpu_ptr(&cpu_states);

	set_serves(IN_SOFTIRQ, XENOPROF2_SERVES_NOBODY);
	if (vector != NET_RX_SOFTIRQ)
		return;
	list_polls(state);
	claim_next_poll(state);
}

static void on_poll_end(void *unused, struct napi_struct *napi, int work, int budget)
{
	struct cpu_state *state = this_cpu_ptr(&cpu_states);

	if (state->next_poll >= state->nr_polls)
		return;

	/* Since Linux 6.4, the softirq takes the list again after the last poll. */
	if (napi != state->polls[state->next_poll++])
		state->nr_polls = 0;
	else if (state->next_poll == state->nr_polls && state->nr_polls < MAX_POLLS)
		list_polls(state);
	claim_next_poll(state);
}

static void on_softirq_exit(void *unused, unsigned int vector)
{
	__this_cpu_write(cpu_states.nr_polls, 0);
	set_serves(IN_SOFTIRQ, 0);
}

static void on_send(void *unused, const struct sk_buff *skb, const struct net_device *dev)
{
	struct cpu_state *state = this_cpu_ptr(&cpu_states);
	u32 serves = guest_of_interface(dev);

	if (!serves || hardirq_count())
		return;
	state->sending_to = dev;
	state->before_sending = state->serves[this_context()];
	claim(serves);
}

static void on_sent(void *unused, struct sk_buff *skb, int result, struct net_device *dev,
		    unsigned int size)
{
	struct cpu_state *state = this_cpu_ptr(&cpu_states);

	if (dev != state->sending_to || hardirq_count())
		return;
	state->sending_to = NULL;
	claim(state->before_sending);
}

/* In blkback's bios, bi_private points to the request, which begins with its queue pointer. */
static void on_bio_complete(void *unused, struct request_queue *q, struct bio *bio)
{
	const void *queue = NULL;

	if (bio && bio->bi_private)
		copy_from_kernel_nofault(&queue, bio->bi_private, sizeof(queue));
	claim(queue ? guest_of_queue(queue) : 0);
}

static void on_request_complete(void *unused, struct request *request, blk_status_t status,
				unsigned int size)
{
	on_bio_complete(NULL, request->q, request->bio);
}

static void on_work_end(void *unused, struct work_struct *work, work_func_t function)
{
	claim(0);
}

/* A probe that ends a claim is registered before the probe that begins it, and removed after. */
static const struct {
	const char *name;
	void *probe;
} hooks[] = {
	{ "sched_switch", on_switch },
	{ "workqueue_execute_end", on_work_end },
	{ "irq_handler_exit", on_irq_exit },
	{ "irq_handler_entry", on_irq_entry },
	{ "softirq_exit", on_softirq_exit },
	{ "napi_poll", on_poll_end },
	{ "softirq_entry", on_softirq_entry },
	{ "net_dev_xmit", on_sent },
	{ "net_dev_start_xmit", on_send },
	{ "block_bio_complete", on_bio_complete },
	{ "block_rq_complete", on_request_complete },
};

static unsigned int nr_hooked;

/* With PREEMPT_RT, interrupts are threads, and can be preempted in the middle of a claim. */
static bool can_have_backends(void)
{
	return !IS_ENABLED(CONFIG_PREEMPT_RT) &&
	       (xen_initial_domain() || xenbus_exists(XBT_NIL, "backend", ""));
}

int xenoprof_backends_start(void)
{
	struct task_struct *task;
	int cpu;

	if (!follow_backends || !can_have_backends())
		return 0;

	queues = kcalloc(1 << QUEUE_BITS, sizeof(*queues), GFP_KERNEL);
	if (!queues)
		return -ENOMEM;

	for_each_possible_cpu(cpu) per_cpu(cpu_states, cpu) = (struct cpu_state){};
	rcu_read_lock();
	for_each_process(task) follow_thread(task);
	rcu_read_unlock();

	for (; nr_hooked < ARRAY_SIZE(hooks); nr_hooked++) {
		struct tracepoint *tracepoint = xenoprof_find_tracepoint(hooks[nr_hooked].name);
		int err = -ENODEV;

		if (tracepoint)
			err = tracepoint_probe_register(tracepoint, hooks[nr_hooked].probe, NULL);
		if (err) {
			xenoprof_backends_stop();
			return err;
		}
	}
	return 0;
}

void xenoprof_backends_stop(void)
{
	if (!queues)
		return;

	while (nr_hooked) {
		nr_hooked--;
		tracepoint_probe_unregister(xenoprof_find_tracepoint(hooks[nr_hooked].name),
					    hooks[nr_hooked].probe, NULL);
	}
	tracepoint_synchronize_unregister();
	kfree(queues);
	queues = NULL;
}
