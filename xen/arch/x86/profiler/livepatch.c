/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The loader of a profiler that is a live patch.  It replaces three functions,
 * and changes no struct.
 *
 * The payload is applied once, and must then be unloaded.  Since it has hooks
 * that can refuse, Xen never reverts it to replace it with another.
 */

#include "core.h"
#include "payload.h"

#include <xen/livepatch.h>
#include <xen/livepatch_payload.h>

/* These are static in Xen, and link_payload.py gives us their addresses. */
extern bool opt_vpmu_enabled;
extern nmi_callback_t *nmi_callback;
extern struct notifier_head cpu_chain;

/*
 * The core starts with the first hypercall, not in a live patch hook.  No hook
 * is called when an apply times out, so nothing could stop the core again.
 */
static enum { FRESH, RUNNING, ENDED } state;
static DEFINE_SPINLOCK(state_lock);

/* vPMU is off, and only a reboot can turn it on. */
static bool cf_check reserve_vpmu(bool is_reserved)
{
    return true;
}

static int start_once(void)
{
    const struct prof_settings settings = {
        .extras = prof_idle_operands[0] ? XENOPROF2_EXTRA_IDLE : 0,
        .hypercall = __HYPERVISOR_xenpmu_op,
        .patch_start = prof_own_code.start,
        .patch_end = prof_own_code.end,
        .max_pages = PROF_DEFAULT_MAX_BYTES / PAGE_SIZE,
        .reserve_vpmu = reserve_vpmu,
    };
    int rc = 0;

    spin_lock(&state_lock);
    if ( state == FRESH && !(rc = prof_init(&settings)) )
        state = RUNNING;
    spin_unlock(&state_lock);

    return rc;
}

/* Every kind of guest can reach xenpmu_op, which does nothing without vPMU. */
static long hypercall(unsigned int op, XEN_GUEST_HANDLE_PARAM(void) arg)
{
    if ( op < XENOPROF2_get_info || op > INT_MAX )
        return -EOPNOTSUPP;
    if ( !is_control_domain(current->domain) )
        return prof_hypercall(op, arg);

    return start_once() ?: prof_hypercall(op, arg);
}

/*
 * Xen has one slot for an NMI callback.  The profiler keeps the slot and calls
 * any other user first.  Otherwise our NMIs would be reported as unknown while
 * another user had the slot.
 *
 * Live patching itself uses the slot.  So the slot becomes ours at the end of
 * the apply, and is given back at the end of the revert.
 */
static nmi_callback_t *other_callback;
static nmi_callback_t *no_callback; /* Older releases have a dummy, not NULL. */

static int cf_check share_nmi(const struct cpu_user_regs *regs, int cpu)
{
    nmi_callback_t *other = ACCESS_ONCE(other_callback);

    return (other && other(regs, cpu)) || prof_nmi(regs);
}

static nmi_callback_t *set_other_callback(nmi_callback_t *callback)
{
    nmi_callback_t *old = other_callback;

    ACCESS_ONCE(other_callback) = callback;
    ACCESS_ONCE(nmi_callback) = share_nmi;

    return old;
}

static void unset_other_callback(void)
{
    set_other_callback(no_callback);
}

#define REPLACE(old, new)                                                      \
    {                                                                          \
        .name = #old, .old_addr = old, .new_addr = new,                        \
        .old_size = MIN_FUNCTION_SIZE, .version = LIVEPATCH_PAYLOAD_VERSION,   \
    }

/* Room for ENDBR and a jump, which all three replaced functions have. */
#define MIN_FUNCTION_SIZE 9

struct livepatch_func __section(".livepatch.funcs") prof_replacements[] = {
    REPLACE(do_xenpmu_op, hypercall),
    REPLACE(set_nmi_callback, set_other_callback),
    REPLACE(unset_nmi_callback, unset_other_callback),
};

static void cf_check sleep(void)
{
    profiler_set_asleep(true);
    pm_idle();
    profiler_set_asleep(false);
}

static void (*const sleep_pointer)(void) = sleep;

/*
 * Patches the idle loop to read @pointer where it read pm_idle.  Changing
 * pm_idle itself would not work: Xen saves its value, and compares it when dom0
 * uploads C-states.
 */
static void point_idle_loop_at(void (*const *pointer)(void))
{
    int32_t *const *operand;

    for ( operand = prof_idle_operands; *operand; operand++ )
        **operand = (const char *)pointer - (const char *)(*operand + 1);
}

static struct notifier_block cpu_nfb = { .notifier_call = prof_cpu_callback };

static int cf_check before_apply(livepatch_payload_t *payload)
{
    if ( opt_vpmu_enabled )
        return -EADDRINUSE;

    no_callback = ACCESS_ONCE(nmi_callback);

    return 0;
}
LIVEPATCH_PREAPPLY_HOOK(before_apply);

/* Here and in unload(), all CPUs wait at the top of their idle loops. */
static void cf_check load(void)
{
    point_idle_loop_at(&sleep_pointer);

    /* register_cpu_notifier() is init code, which Xen has freed. */
    list_add_tail(&cpu_nfb.chain, &cpu_chain.head);
}
LIVEPATCH_LOAD_HOOK(load);

static int cf_check before_revert(livepatch_payload_t *payload)
{
    int rc;

    spin_lock(&state_lock);
    rc = state == RUNNING ? prof_exit() : 0;
    if ( !rc )
        state = ENDED;
    spin_unlock(&state_lock);

    return rc;
}
LIVEPATCH_PREREVERT_HOOK(before_revert);

static void cf_check unload(void)
{
    list_del(&cpu_nfb.chain);
    point_idle_loop_at(&pm_idle);
}
LIVEPATCH_UNLOAD_HOOK(unload);
