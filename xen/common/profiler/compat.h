/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the profiler takes from Xen, and all that differs between the releases
 * 4.17 to 4.22.  XEN_RELEASE is 417 for Xen 4.17.  The unit tests replace this
 * file with a shim.
 */

#ifndef PROFILER_COMPAT_H
#define PROFILER_COMPAT_H

#include <asm/p2m.h>
#include <xen/cpu.h>
#include <xen/delay.h>
#include <xen/domain_page.h>
#include <xen/errno.h>
#include <xen/event.h>
#include <xen/guest_access.h>
#include <xen/hypercall.h>
#include <xen/irq.h>
#include <xen/lib.h>
#include <xen/list.h>
#include <xen/mm.h>
#include <xen/notifier.h>
#include <xen/profiler.h>
#include <xen/random.h>
#include <xen/sched.h>
#include <xen/shared.h>
#include <xen/tasklet.h>
#include <xen/time.h>
#include <xen/timer.h>
#include <xen/vmap.h>
#include <xen/xmalloc.h>
#include <xsm/xsm.h>

#include <public/xenoprof.h>
#include <public/xenoprof2.h>

#if XEN_RELEASE < 422

/* XSM knows only the classic operations.  This is FLASK's privprofile. */
static inline int prof_xsm_control(struct domain *d)
{
    return xsm_profile(XSM_HOOK, d, XENOPROF_start);
}

/* FLASK's nonprivprofile. */
static inline int prof_xsm_guest(struct domain *d)
{
    return xsm_profile(XSM_HOOK, d, XENOPROF_get_buffer);
}

#else

/* xsm_profile() is gone, so vPMU's checks stand in: FLASK's pmu_ctrl. */
static inline int prof_xsm_control(struct domain *d)
{
    return xsm_pmu_op(XSM_OTHER, d, XENPMU_mode_set);
}

/* FLASK's pmu_use. */
static inline int prof_xsm_guest(struct domain *d)
{
    return xsm_pmu_op(XSM_OTHER, d, XENPMU_flush);
}

#endif

/* Samples show a domain's registers and stacks, as mapping its memory would. */
static inline int prof_xsm_inspect(struct domain *collector, struct domain *d)
{
    return d == collector ? 0 : xsm_map_gmfn_foreign(XSM_TARGET, collector, d);
}

static inline bool prof_domain_is_locked(struct domain *d)
{
#if XEN_RELEASE < 419
    return spin_is_locked(&d->domain_lock);
#else
    return rspin_is_locked(&d->domain_lock);
#endif
}

/* The address of @mfn in the direct map; NULL unless @owner has it in use. */
static inline const void *prof_guest_frame(const struct domain *owner,
                                           mfn_t mfn)
{
    const struct page_info *page;

    if ( !mfn_valid(mfn) || !arch_mfns_in_directmap(mfn_x(mfn), 1) )
        return NULL;

    page = mfn_to_page(mfn);
    if ( !page_state_is(page, inuse) || (page->count_info & PGC_broken) ||
         page_get_owner(page) != owner ||
         (owner && !(page->count_info & PGC_count_mask)) )
        return NULL;

    return mfn_to_virt(mfn_x(mfn));
}

/* Call after reading @page, which a guest can give away at any time. */
static inline bool prof_guest_still_owns(const void *page)
{
    smp_rmb();

    return prof_guest_frame(current->domain, _mfn(virt_to_mfn(page)));
}

/* Takes the reference that lets the control domain map @page for writing. */
static inline bool prof_get_shared_page(struct page_info *page)
{
    /* Arm counts no types, and only looks at this bit. */
    if ( IS_ENABLED(CONFIG_ARM) )
        page->u.inuse.type_info = PGT_writable_page;

    return get_page_and_type(page, dom_xen, PGT_writable_page);
}

static inline struct page_info *prof_get_guest_page(struct domain *d,
                                                    uint64_t gfn)
{
    struct page_info *page;
    p2m_type_t type;

    if ( check_get_page_from_gfn(d, _gfn(gfn), false, &type, &page) )
        return NULL;
    if ( type == p2m_ram_rw )
        return page;
#ifdef CONFIG_X86
    if ( type == p2m_ram_logdirty )
        return page;
#endif

    put_page(page);
    return NULL;
}

/* Returns only the guest's own RAM, and never populates a frame. */
static inline struct page_info *prof_get_present_page(struct domain *d,
                                                      uint64_t gfn)
{
    p2m_type_t type;
    struct page_info *page = get_page_from_gfn(d, gfn, &type, 0);

    if ( !page || p2m_is_ram(type) )
        return page;

    put_page(page);
    return NULL;
}

#ifdef CONFIG_X86

#include <asm/apic.h>
#include <asm/hvm/nestedhvm.h>
#include <asm/hvm/vmx/vmx.h>
#include <asm/io.h>
#include <asm/msr.h>
#include <asm/nmi.h>
#include <asm/vpmu.h>

#if XEN_RELEASE < 422
#include <asm/hvm/svm/vmcb.h>
#else
#include "../../arch/x86/hvm/svm/vmcb.h"
#endif

#if XEN_RELEASE < 419
#define APIC_DM_MASK APIC_MODE_MASK
#endif

#if XEN_RELEASE < 421
#define prof_rdmsr_safe(msr, value) rdmsr_safe(msr, *(value))
#define prof_vmx_exec_control       vmx_cpu_based_exec_control
#else
#define prof_rdmsr_safe       rdmsr_safe
#define prof_vmx_exec_control vmx_caps.cpu_based_exec_control
#endif

/*
 * The size of what an interrupt saves.  Up to 4.20, struct cpu_user_regs has
 * more fields.
 */
#define PROF_FRAME_SIZE (offsetof(struct cpu_user_regs, ss) + sizeof(long))

#define prof_trigger_continuation trigger_nmi_continuation

/* The MSR of the watchdog's counter, or 0. */
extern unsigned int nmi_perfctr_msr;

static inline const struct vmcb_struct *prof_vmcb(const struct vcpu *v)
{
    return v->arch.hvm.svm.vmcb;
}

/*
 * Whether VMREAD gives this vCPU's state.  Xen's own record of the loaded VMCS
 * can lag.
 */
static inline bool prof_vmcs_is_loaded(const struct vcpu *v)
{
    paddr_t loaded;

    asm volatile("vmptrst %0" : "=m"(loaded) : : "cc");

    return loaded == v->arch.hvm.vmx.vmcs_pa;
}

/* SVM always has the intercept.  Under another hypervisor, VMX may lack it. */
static inline bool prof_can_intercept_rdpmc(void)
{
    return !hvm_enabled || !cpu_has_vmx ||
           (prof_vmx_exec_control & CPU_BASED_RDPMC_EXITING);
}

static inline unsigned long prof_primary_stack(void)
{
    return (unsigned long)(get_cpu_info() + 1) - PRIMARY_STACK_SIZE;
}

static inline unsigned long prof_p2m_root(const struct domain *d)
{
    return pagetable_get_pfn(p2m_get_pagetable(p2m_get_hostp2m(d)));
}

/*
 * P2M tables come from the domain's pool, whose pages have no owner.  A table
 * returns to the pool only after a flush, which waits for this CPU.
 */
static inline const void *prof_p2m_table(mfn_t mfn)
{
    return prof_guest_frame(NULL, mfn);
}

/* Interrupts must be off. */
static inline void prof_send_nmi(unsigned int cpu)
{
    smp_mb(); /* An x2APIC's MSR write does not wait for earlier stores. */
    apic_wait_icr_idle();
    apic_icr_write(APIC_DM_NMI | APIC_DEST_PHYSICAL, cpu_physical_id(cpu));
}

#else /* CONFIG_ARM */

/* A sample is taken in an ordinary interrupt, which may send an event. */
#define prof_trigger_continuation prof_nmi_continuation

#endif /* CONFIG_X86 */

#endif /* PROFILER_COMPAT_H */
