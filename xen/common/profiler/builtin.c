/* SPDX-License-Identifier: GPL-2.0-only */
/* The loader of a profiler that is built into Xen, and so has every hook. */

#include <xen/init.h>
#include <xen/keyhandler.h>
#include <xen/param.h>

#include "core.h"

static unsigned long __initdata opt_max_mem = PROF_DEFAULT_MAX_BYTES;
size_param("xenoprof-max-mem", opt_max_mem);

static struct prof_settings settings = {
    .extras =
        XENOPROF2_EXTRA_DOMAINS | XENOPROF2_EXTRA_IDLE |
        XENOPROF2_EXTRA_SWITCH | XENOPROF2_EXTRA_TIMER_IRQ |
        XENOPROF2_EXTRA_WAKE | XENOPROF2_EXTRA_RDPMC |
        XENOPROF2_EXTRA_MICROCODE |
        (IS_ENABLED(CONFIG_XENOPROF2_CLASSIC) ? XENOPROF2_EXTRA_CLASSIC : 0),
    .hypercall = __HYPERVISOR_xenoprof_op,
    .reserve_vpmu = profiler_reserve_vpmu,
};

#ifdef CONFIG_DEBUG

/* These options let a test turn off extras, and inject failures. */
static unsigned int __initdata opt_without, __initdata opt_fail_one_in;
integer_param("xenoprof-without", opt_without);
integer_param("xenoprof-fail-one-in", opt_fail_one_in);

static void cf_check reload(unsigned char key)
{
    printk("Reloading the profiler: %d\n", prof_exit() ?: prof_init(&settings));
}

#endif /* CONFIG_DEBUG */

long do_xenoprof_op(int op, XEN_GUEST_HANDLE_PARAM(void) arg)
{
    return prof_hypercall(op, arg);
}

static int __init cf_check builtin_init(void)
{
    static struct notifier_block cpu_nfb = {
        .notifier_call = prof_cpu_callback,
    };

    settings.max_pages = opt_max_mem / PAGE_SIZE;
    register_cpu_notifier(&cpu_nfb);
#ifdef CONFIG_DEBUG
    settings.extras &= ~opt_without;
    settings.fail_one_in = opt_fail_one_in;
    register_keyhandler('X', reload, "reload the profiler", false);
#endif

    return prof_init(&settings);
}
__initcall(builtin_init);
