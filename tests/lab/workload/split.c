// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel thread that spends 50, 30 and 20% of its time in three functions:
 * the kernel's memchr(), strnlen() and memscan(), or with own=1 three of this
 * module's.  They take turns in slices of equal time, whatever their speeds.
 * With in_step=1, each has the same part of every 1/997 s of the clock.
 */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/timex.h>

#ifdef CONFIG_X86
#include <asm/tsc.h>
#define CLOCK_KHZ tsc_khz
#else
#define CLOCK_KHZ (arch_timer_get_cntfrq() / 1000)
#endif

#define LENGTH (16 << 10)
#define SLICE_US 700

/* No multiple of HZ, or the tick would always take its time from one function. */
#define STEP_HZ 997

static bool own;
module_param(own, bool, 0444);
static bool in_step;
module_param(in_step, bool, 0444);

static char text[LENGTH];
static struct task_struct *thread;

#define DEFINE_SPINNER(name, step)                             \
	static noinline void name(void)                        \
	{                                                      \
		for (long i = 0; i < LENGTH * step; i += step) \
			asm volatile("" : "+r"(i));            \
	}

DEFINE_SPINNER(split_fifty, 5)
DEFINE_SPINNER(split_thirty, 3)
DEFINE_SPINNER(split_twenty, 2)

/* Through volatile pointers, or the compiler would put its own versions in. */
static void (*volatile spinners[])(void) = { split_fifty, split_thirty, split_twenty };
static void *(*volatile call_memchr)(const void *, int, size_t) = memchr;
static size_t (*volatile call_strnlen)(const char *, size_t) = strnlen;
static void *(*volatile call_memscan)(void *, int, size_t) = memscan;

static void work(int part, size_t length)
{
	if (own)
		spinners[part]();
	else if (part == 0)
		call_memchr(text, 0, length);
	else if (part == 1)
		call_strnlen(text, length);
	else
		call_memscan(text, 0, length);
}

static int run(void *unused)
{
	static const int turns[] = { 0, 1, 0, 2, 0, 1, 0, 2, 0, 1 };

	for (unsigned long slice = 0; !kthread_should_stop(); slice++) {
		u64 end = get_cycles() + (u64)CLOCK_KHZ * SLICE_US / 1000;

		while (get_cycles() < end)
			work(turns[slice % ARRAY_SIZE(turns)], LENGTH);
		cond_resched();
	}
	return 0;
}

static int run_in_step(void *unused)
{
	u64 period = (u64)CLOCK_KHZ * 1000 / STEP_HZ;

	while (!kthread_should_stop()) {
		for (int i = 0; i < 1000; i++) {
			unsigned int tenth = get_cycles() % period * 10 / period;

			work((tenth >= 5) + (tenth >= 8), LENGTH / 8);
		}
		cond_resched();
	}
	return 0;
}

static int __init split_init(void)
{
	memset(text, 'x', sizeof(text));
	thread = kthread_run(in_step ? run_in_step : run, NULL, "split");
	return PTR_ERR_OR_ZERO(thread);
}

static void __exit split_exit(void)
{
	kthread_stop(thread);
}

module_init(split_init);
module_exit(split_exit);
MODULE_DESCRIPTION("A workload with a known profile");
MODULE_LICENSE("GPL");
