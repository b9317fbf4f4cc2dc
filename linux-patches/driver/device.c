// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a guest take part in Xen's profiler.  While a program has joined a recording, each CPU
 * publishes its task in a page that Xen reads when it takes a sample.  The driver also forwards a
 * few operations of the profiler's hypercall, which user space may not make by itself.
 */

#define pr_fmt(fmt) "xen:" KBUILD_MODNAME ": " fmt

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <xen/events.h>
#include <xen/page.h>
#include <xen/xen-ops.h>
#include <xen/xen.h>
#include <xen/profiler.h>

#include <asm/xen/hypercall.h>

#include "xenoprof.h"

struct client {
	struct mutex lock; /* Protects the buffer. */
	void *buffer;
	int notices_seen;
	bool has_joined;
};

/* Protects nr_joined, shared_with, tasks, and each client's has_joined. */
static DEFINE_MUTEX(join_lock);
static unsigned int nr_joined;
static u64 shared_with; /* The invitation under which Xen has the pages. */
static struct xenoprof2_task *tasks;

static struct tracepoint *switch_tracepoint;

static DECLARE_WAIT_QUEUE_HEAD(notice_queue);
static atomic_t notices;
static int notice_irq;

/*
 * A profiler that is a live patch, which can be loaded at any time, answers on xenpmu_op.
 * xenoprof_op is then missing, or belongs to the classic profiler.
 */
static int call_xen(int op, void *argument)
{
#ifdef CONFIG_ARM64
	return privcmd_call(__HYPERVISOR_xenoprof_op, op, (unsigned long)argument, 0, 0, 0);
#else
	int err = _hypercall2(int, xenoprof_op, op, argument);
	int patch_err;

	if (err != -ENOSYS && err != -EINVAL)
		return err;

	patch_err = _hypercall2(int, xenpmu_op, op, argument);
	return patch_err == -EOPNOTSUPP ? err : patch_err;
#endif
}

static size_t tasks_size(void)
{
	return PAGE_ALIGN(nr_cpu_ids * sizeof(*tasks));
}

struct xenoprof2_task *xenoprof_this_cpu_slot(void)
{
	u32 vcpu = xen_vcpu_nr(smp_processor_id());

	return vcpu < nr_cpu_ids ? &tasks[vcpu] : NULL;
}

static void publish(const struct task_struct *task)
{
	struct xenoprof2_task *slot = xenoprof_this_cpu_slot();

	if (slot)
		WRITE_ONCE(slot->ids, (u64)task->pid << 32 | task->tgid);
}

static void publish_current(void *unused)
{
	publish(current);
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	publish(next);
}

static int start_publishing(void)
{
	int err;

	tasks = alloc_pages_exact(tasks_size(), GFP_KERNEL | __GFP_ZERO);
	if (!tasks)
		return -ENOMEM;

	err = tracepoint_probe_register(switch_tracepoint, on_switch, NULL);
	if (err) {
		free_pages_exact(tasks, tasks_size());
		return err;
	}
	on_each_cpu(publish_current, NULL, 1);

	/* Tasks are worth publishing even if the back ends cannot be followed. */
	err = xenoprof_backends_start();
	if (err)
		pr_warn("cannot attribute back-end work to guests: error %d\n", err);
	return 0;
}

static void stop_publishing(void)
{
	call_xen(XENOPROF2_guest_leave, NULL);
	shared_with = 0;
	xenoprof_backends_stop();
	tracepoint_probe_unregister(switch_tracepoint, on_switch, NULL);
	tracepoint_synchronize_unregister();
	free_pages_exact(tasks, tasks_size());
}

static int share_tasks(void)
{
	struct xenoprof2_guest_status status;
	struct xenoprof2_guest_share share = {};
	int err = call_xen(XENOPROF2_guest_status, &status);

	if (err || status.invitation == shared_with)
		return err;

	/* A kernel that ran here before may have left its own pages. */
	call_xen(XENOPROF2_guest_leave, NULL);
	share.invitation = status.invitation;
	while (!err && share.first_vcpu < min_t(u32, nr_cpu_ids, status.nr_vcpus)) {
		share.gfn = virt_to_gfn(&tasks[share.first_vcpu]);
		err = call_xen(XENOPROF2_guest_share, &share);
		share.first_vcpu += XENOPROF2_TASKS_PER_PAGE;
	}
	shared_with = err ? 0 : status.invitation;
	return err;
}

static int join(struct client *client)
{
	int err = 0;

	mutex_lock(&join_lock);
	if (!nr_joined)
		err = start_publishing();
	if (!err) {
		nr_joined += !client->has_joined;
		client->has_joined = true;
		err = share_tasks();
	}
	mutex_unlock(&join_lock);
	return err;
}

static int forward(struct client *client, const void __user *from)
{
	struct xenoprof_call call;
	void __user *argument;
	int err = -EFAULT;

	if (copy_from_user(&call, from, sizeof(call)))
		return -EFAULT;
	if (call.size > XENOPROF_MAX_ARGUMENT)
		return -EINVAL;

	if (call.op == XENOPROF2_guest_status)
		WRITE_ONCE(client->notices_seen, atomic_read(&notices));
	else if (call.op != XENOPROF2_guest_read && call.op != XENOPROF2_guest_send)
		return -EOPNOTSUPP;

	/* The buffer has room for the most that Xen touches, whatever sizes the argument claims. */
	argument = u64_to_user_ptr(call.argument);
	mutex_lock(&client->lock);
	if (!copy_from_user(client->buffer, argument, call.size))
		err = call_xen(call.op, client->buffer);
	if (!err && call.op != XENOPROF2_guest_send &&
	    copy_to_user(argument, client->buffer, call.size))
		err = -EFAULT;
	mutex_unlock(&client->lock);
	return err;
}

static long xenoprof_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case XENOPROF_IOCTL_CALL:
		return forward(file->private_data, (const void __user *)argument);
	case XENOPROF_IOCTL_JOIN:
		return join(file->private_data);
	default:
		return -ENOTTY;
	}
}

static __poll_t xenoprof_poll(struct file *file, poll_table *wait)
{
	struct client *client = file->private_data;

	poll_wait(file, &notice_queue, wait);
	return READ_ONCE(client->notices_seen) != atomic_read(&notices) ? EPOLLIN : 0;
}

static int xenoprof_open(struct inode *inode, struct file *file)
{
	struct client *client;

	/* Samples have kernel addresses, and the pids of the initial namespace. */
	if (!capable(CAP_SYS_ADMIN) || task_active_pid_ns(current) != &init_pid_ns)
		return -EPERM;

	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;

	client->buffer = kzalloc(XENOPROF_MAX_ARGUMENT, GFP_KERNEL);
	if (!client->buffer) {
		kfree(client);
		return -ENOMEM;
	}

	mutex_init(&client->lock);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

static int xenoprof_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	mutex_lock(&join_lock);
	if (client->has_joined && !--nr_joined)
		stop_publishing();
	mutex_unlock(&join_lock);

	kfree(client->buffer);
	kfree(client);
	return 0;
}

static const struct file_operations xenoprof_fops = {
	.owner = THIS_MODULE,
	.open = xenoprof_open,
	.release = xenoprof_release,
	.poll = xenoprof_poll,
	.unlocked_ioctl = xenoprof_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice xenoprof_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "xen/xenoprof",
	.fops = &xenoprof_fops,
};

static irqreturn_t on_notice(int irq, void *unused)
{
	atomic_inc(&notices);
	wake_up_interruptible(&notice_queue);
	return IRQ_HANDLED;
}

struct tracepoint_search {
	const char *name;
	struct tracepoint *found;
};

static void compare_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct tracepoint_search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/* Searches by name, since few tracepoints are exported to modules. */
struct tracepoint *xenoprof_find_tracepoint(const char *name)
{
	struct tracepoint_search search = { name };

	for_each_kernel_tracepoint(compare_tracepoint, &search);
	return search.found;
}

static int __init xenoprof_init(void)
{
	int err;

	BUILD_BUG_ON(sizeof(struct xenoprof2_guest_send) + XENOPROF2_GUEST_MAX_BYTES >
		     XENOPROF_MAX_ARGUMENT);
	BUILD_BUG_ON(sizeof(struct xenoprof2_guest_read) +
			     XENOPROF2_GUEST_MAX_SAMPLES * sizeof(struct xenoprof2_guest_sample) >
		     XENOPROF_MAX_ARGUMENT);

	switch_tracepoint = xenoprof_find_tracepoint("sched_switch");
	if (!xen_domain() || !switch_tracepoint)
		return -ENODEV;

	/* In the control domain, this interrupt belongs to the collector. */
	if (!xen_initial_domain()) {
		notice_irq =
			bind_virq_to_irqhandler(VIRQ_XENOPROF, 0, on_notice, 0, "xenoprof", NULL);
		if (notice_irq < 0)
			return notice_irq;
	}

	err = misc_register(&xenoprof_device);
	if (err && !xen_initial_domain())
		unbind_from_irqhandler(notice_irq, NULL);
	return err;
}
module_init(xenoprof_init);

static void __exit xenoprof_exit(void)
{
	misc_deregister(&xenoprof_device);
	if (!xen_initial_domain())
		unbind_from_irqhandler(notice_irq, NULL);
}
module_exit(xenoprof_exit);

MODULE_DESCRIPTION("Takes part in Xen's sampling profiler");
MODULE_LICENSE("GPL");
