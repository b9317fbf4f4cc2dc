/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the profiler takes from Xen, where that differs between releases.  This
 * is the version for 4.17.  The unit tests put a shim in its place.
 */

#ifndef OPROFILE_COMPAT_H
#define OPROFILE_COMPAT_H

#include <xen/errno.h>
#include <xen/init.h>
#include <xen/lib.h>
#include <xen/list.h>
#include <xen/mm.h>
#include <xen/param.h>
#include <xen/sched.h>
#include <xen/shared.h>
#include <xen/time.h>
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
