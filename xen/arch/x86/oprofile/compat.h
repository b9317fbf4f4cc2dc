/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the profiler takes from Xen, where that differs between releases.  This
 * is the version for 4.17.  The unit tests put a shim in its place.
 */

#ifndef OPROFILE_COMPAT_H
#define OPROFILE_COMPAT_H

#include <asm/p2m.h>
#include <xen/domain_page.h>
#include <xen/errno.h>
#include <xen/init.h>
#include <xen/lib.h>
#include <xen/list.h>
#include <xen/mm.h>
#include <xen/param.h>
#include <xen/sched.h>
#include <xen/shared.h>
#include <xen/time.h>
#include <xen/vmap.h>
#include <xen/xmalloc.h>

#include <asm/apic.h>
#include <asm/hvm/nestedhvm.h>
#include <asm/hvm/svm/vmcb.h>
#include <asm/hvm/vmx/vmx.h>
#include <asm/msr.h>
#include <asm/nmi.h>
#include <asm/profiler.h>
#include <asm/vpmu.h>

#include <public/xenoprof2.h>

struct prof_buffer;

/* Where an event that was pending at a #VMEXIT is delivered. */
extern const char svm_stgi_label[];

static inline const struct vmcb_struct *prof_vmcb(const struct vcpu *v)
{
    return v->arch.hvm.svm.vmcb;
}

static inline struct prof_buffer *prof_domain_buffer(const struct domain *d)
{
    return (struct prof_buffer *)ACCESS_ONCE(d->xenoprof);
}

static inline void prof_set_domain_buffer(struct domain *d,
                                          struct prof_buffer *buffer)
{
    smp_wmb(); /* An NMI may use the buffer at once. */
    ACCESS_ONCE(d->xenoprof) = (struct xenoprof *)buffer;
}

static inline void **prof_classic_pages(struct domain *d)
{
    return &d->arch.classic_profiler_pages;
}

/* Whether VMREAD gives this vCPU's state.  Xen's own note of that can lag. */
static inline bool prof_vmcs_is_loaded(const struct vcpu *v)
{
    paddr_t loaded;

    asm volatile("vmptrst %0" : "=m"(loaded) : : "cc");

    return loaded == v->arch.hvm.vmx.vmcs_pa;
}

static inline void *prof_vmap(const mfn_t *mfns, unsigned int nr)
{
    return __vmap(mfns, 1, nr, 1, PAGE_HYPERVISOR | MAP_SMALL_PAGES,
                  VMAP_DEFAULT);
}

/* By itself vunmap() interrupts every CPU for each page, which takes too long.
 */
static inline void prof_vunmap(void *va, unsigned int nr)
{
    while ( nr-- )
    {
        l1_pgentry_t *entry =
            virt_to_xen_l1e((unsigned long)va + nr * PAGE_SIZE);

        l1e_write_atomic(entry, l1e_from_pfn(0, _PAGE_AVAIL0));
        unmap_domain_page(entry);
    }
    flush_all(FLUSH_TLB_GLOBAL);
    vunmap(va);
}

static inline unsigned long prof_primary_stack(void)
{
    return (unsigned long)(get_cpu_info() + 1) - PRIMARY_STACK_SIZE;
}

/* In the direct map, if it is memory that is in use, and @owner has it. */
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

static inline unsigned long prof_p2m_root(const struct domain *d)
{
    return pagetable_get_pfn(p2m_get_pagetable(p2m_get_hostp2m(d)));
}

/*
 * Tables come from the domain's pool, which has no owner.  They go back only
 * after a flush, which waits for this CPU.
 */
static inline const void *prof_p2m_table(mfn_t mfn)
{
    return prof_guest_frame(NULL, mfn);
}

static inline struct page_info *prof_get_guest_page(struct domain *d,
                                                    uint64_t gfn)
{
    struct page_info *page;
    p2m_type_t type;

    if ( check_get_page_from_gfn(d, _gfn(gfn), false, &type, &page) )
        return NULL;
    if ( type == p2m_ram_rw || type == p2m_ram_logdirty )
        return page;

    put_page(page);
    return NULL;
}

/* Send an NMI from an NMI, which may have interrupted the sending of an IPI. */
static inline void prof_send_nmi(unsigned int cpu)
{
    const uint32_t command = APIC_DM_NMI | APIC_DEST_PHYSICAL;
    uint32_t interrupted_dest;

    if ( x2apic_enabled )
    {
        smp_mb(); /* The MSR write does not wait for earlier stores. */
        apic_icr_write(command, cpu_physical_id(cpu));
        return;
    }

    apic_wait_icr_idle();
    interrupted_dest = apic_read(APIC_ICR2);
    apic_icr_write(command, cpu_physical_id(cpu));
    apic_wait_icr_idle();
    apic_write(APIC_ICR2, interrupted_dest);
}

#endif /* OPROFILE_COMPAT_H */
