/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The state of an interrupted guest.  A context switch runs with interrupts
 * off, so in an interrupt the EL1 registers and the P2M are always current's.
 */

#include "arch.h"

#define TTBR_ADDRESS   GENMASK(47, 12)
#define SCTLR_MMU_ON   (1U << 0)
#define TCR_T1SZ(tcr)  (((tcr) >> 16) & 0x3f)
#define TCR_TG1(tcr)   (((tcr) >> 30) & 3)
#define TCR_TG1_IS_4KB 2

bool prof_classify(const struct cpu_user_regs *regs, enum prof_trigger trigger,
                   struct xenoprof2_sample *sample)
{
    sample->ip = regs->pc;
    if ( regs->cpsr & PSR_IRQ_MASK )
        sample->flags = XENOPROF2_SAMPLE_IRQS_OFF;

    if ( !guest_mode(regs) )
        return false;

    sample->mode =
        regs_mode_is_user(regs) ? XENOPROF2_MODE_USER : XENOPROF2_MODE_KERNEL;
    sample->address_space =
        paddr_to_pfn(READ_SYSREG64(TTBR0_EL1) & TTBR_ADDRESS);

    return true;
}

static unsigned long frame_of(uint64_t par)
{
    return par & PAR_F ? 0 : paddr_to_pfn(par & PADDR_MASK);
}

/*
 * The CPU translates by the vCPU's own tables, so these two need no root.  Its
 * AT instruction reports a fault, and does not take it.
 */
unsigned long prof_translate_guest(unsigned long page_table, unsigned int level,
                                   unsigned long address)
{
    return frame_of(gva_to_ipa_par(address, GV2M_READ));
}

const void *prof_find_guest_page(unsigned long page_table, unsigned int level,
                                 unsigned long address)
{
    unsigned long mfn = frame_of(gva_to_ma_par(address, GV2M_READ));

    return mfn ? prof_guest_frame(current->domain, _mfn(mfn)) : NULL;
}

/* From the registers as they were when the vCPU last left a CPU. */
void prof_peek_vcpu(const struct vcpu *v, struct xenoprof2_peek *peek)
{
    register_t tcr = ACCESS_ONCE(v->arch.ttbcr);
    unsigned int bits = 64 - TCR_T1SZ(tcr);

    if ( !(ACCESS_ONCE(v->arch.sctlr) & SCTLR_MMU_ON) )
        return;

    /* Two levels stand for any layout that a collector cannot walk. */
    peek->paging_levels = 2;
    if ( is_64bit_domain(v->domain) && TCR_TG1(tcr) == TCR_TG1_IS_4KB &&
         (bits == 39 || bits == 48) )
        peek->paging_levels = (bits - PAGE_SHIFT) / XEN_PT_LPAE_SHIFT;

    peek->page_table = paddr_to_pfn(ACCESS_ONCE(v->arch.ttbr1) & TTBR_ADDRESS);
    peek->syscall_entry = ACCESS_ONCE(v->arch.vbar);
}
