/* SPDX-License-Identifier: GPL-2.0-only */

#include "guest.h"

static uint64_t cr3_frame(uint64_t cr3)
{
    return paddr_to_pfn(cr3 & PADDR_MASK);
}

static void classify_pv(const struct vcpu *v, const struct cpu_user_regs *regs,
                        struct xenoprof2_sample *sample)
{
    sample->ip = regs->rip;
    sample->mode = guest_kernel_mode(v, regs) ? XENOPROF2_MODE_KERNEL
                                              : XENOPROF2_MODE_USER;

    /* The live CR3 may be a shadow; this root is the same in both modes. */
    sample->address_space = pagetable_get_pfn(v->arch.guest_table);

    if ( vcpu_info(v, evtchn_upcall_mask) )
        sample->flags = XENOPROF2_SAMPLE_IRQS_OFF;
}

static void classify_hvm(struct vcpu *v, uint64_t ip, uint64_t rflags,
                         unsigned int cpl, uint64_t cr3,
                         struct xenoprof2_sample *sample)
{
    /* A nested guest's addresses mean nothing in its parent's kernel. */
    if ( nestedhvm_enabled(v->domain) && nestedhvm_vcpu_in_guestmode(v) )
    {
        sample->mode = XENOPROF2_MODE_USER;
        sample->flags = XENOPROF2_SAMPLE_NESTED;
        return;
    }

    sample->ip = ip;
    sample->mode = cpl == 3 ? XENOPROF2_MODE_USER : XENOPROF2_MODE_KERNEL;
    sample->address_space = cr3_frame(cr3);

    if ( !(rflags & X86_EFLAGS_IF) )
        sample->flags = XENOPROF2_SAMPLE_IRQS_OFF;
}

static bool follows_stgi(unsigned long ip)
{
    static const uint8_t stgi[] = { 0x0f, 0x01, 0xdc };

    return is_kernel_text(ip) && is_kernel_text(ip - sizeof(stgi)) &&
           !memcmp((const void *)(ip - sizeof(stgi)), stgi, sizeof(stgi));
}

/*
 * After an SVM exit, the NMI or interrupt stays pending and arrives in Xen just
 * after STGI, before the guest's registers are copied from the VMCB.  If the
 * exit had another cause, the event came after the exit and the sample is
 * Xen's.
 */
static bool classify_svm(struct vcpu *v, const struct cpu_user_regs *regs,
                         enum prof_trigger trigger,
                         struct xenoprof2_sample *sample)
{
    const struct vmcb_struct *vmcb = prof_vmcb(v);

    if ( !follows_stgi(regs->rip) ||
         vmcb->exitcode != (trigger == PROF_BY_NMI ? VMEXIT_NMI : VMEXIT_INTR) )
        return false;

    classify_hvm(v, vmcb->rip, vmcb->rflags, vmcb_get_cpl(vmcb),
                 paging_mode_hap(v->domain) ? vmcb_get_cr3(vmcb)
                                            : v->arch.hvm.guest_cr[3],
                 sample);

    return true;
}

static bool classify_guest(const struct cpu_user_regs *regs,
                           enum prof_trigger trigger,
                           struct xenoprof2_sample *sample)
{
    struct vcpu *curr = current;

    if ( is_hvm_vcpu(curr) && cpu_has_svm )
        return classify_svm(curr, regs, trigger, sample);

    if ( !guest_mode(regs) )
        return false;

    /* VMX's exit handler is the caller, so the right VMCS is loaded. */
    if ( is_hvm_vcpu(curr) )
        classify_hvm(curr, regs->rip, regs->rflags, vmx_get_cpl(),
                     curr->arch.hvm.guest_cr[3], sample);
    else
        classify_pv(curr, regs, sample);

    return true;
}

bool prof_classify(const struct cpu_user_regs *regs, enum prof_trigger trigger,
                   struct xenoprof2_sample *sample)
{
    if ( classify_guest(regs, trigger, sample) )
        return true;

    sample->ip = regs->rip;
    if ( !(regs->eflags & X86_EFLAGS_IF) )
        sample->flags = XENOPROF2_SAMPLE_IRQS_OFF;

    return false;
}

/* Hand-written assembly can keep its frame's address in any register. */
static void note_general_registers(struct prof_guest_state *state,
                                   const struct cpu_user_regs *r,
                                   unsigned long rax)
{
    const uint64_t all[] = { rax,    r->rdx,    r->rcx, r->rbx, r->rsi, r->rdi,
                             r->rbp, state->sp, r->r8,  r->r9,  r->r10, r->r11,
                             r->r12, r->r13,    r->r14, r->r15 };

    BUILD_BUG_ON(sizeof(all) != sizeof(state->general));

    state->has_general = (long)state->sp > 0;
    memcpy(state->general, all, sizeof(all));
}

bool prof_find_guest_state(const struct cpu_user_regs *regs, bool in_guest,
                           struct prof_guest_state *state)
{
    struct vcpu *curr = current;
    bool is_svm = is_hvm_vcpu(curr) && cpu_has_svm;
    const struct cpu_user_regs *saved =
        in_guest && !is_svm ? regs : guest_cpu_user_regs();
    bool are_all_saved = saved == regs || regs->rsp <= (unsigned long)saved;

    if ( is_idle_vcpu(curr) || this_cpu(curr_vcpu) != curr )
        return false;

    *state = (struct prof_guest_state){
        .ip = saved->rip, .sp = saved->rsp, .bp = saved->rbp, .paging_levels = 4
    };

    /* On the way into Xen and out of it, only some registers are saved. */
    if ( saved != regs )
    {
        if ( regs->rsp < prof_primary_stack() ||
             regs->rsp > (unsigned long)&saved->rip )
            return false;
        if ( !are_all_saved )
            state->bp = regs->rbp;
    }

    if ( is_pv_vcpu(curr) )
    {
        state->page_table = pagetable_get_pfn(curr->arch.guest_table);
        if ( are_all_saved )
            note_general_registers(state, saved, saved->rax);

        return !is_pv_32bit_vcpu(curr);
    }

    if ( !hvm_long_mode_active(curr) || nestedhvm_enabled(curr->domain) )
        return false;

    state->page_table = cr3_frame(curr->arch.hvm.guest_cr[3]);
    if ( curr->arch.hvm.guest_cr[4] & X86_CR4_LA57 )
        state->paging_levels = 5;

    if ( is_svm )
    {
        const struct vmcb_struct *vmcb = prof_vmcb(curr);

        state->ip = vmcb->rip;
        state->sp = vmcb->rsp;
        if ( paging_mode_hap(curr->domain) )
            state->page_table = cr3_frame(vmcb_get_cr3(vmcb));
    }
    else if ( !in_guest && prof_vmcs_is_loaded(curr) )
    {
        unsigned long cr3;

        /* Early in an exit, Xen's copies are still from the previous exit. */
        __vmread(GUEST_RIP, &state->ip);
        __vmread(GUEST_RSP, &state->sp);
        __vmread(GUEST_CR3, &cr3);
        if ( paging_mode_hap(curr->domain) )
            state->page_table = cr3_frame(cr3);
    }

    if ( are_all_saved )
        note_general_registers(state, saved,
                               is_svm ? prof_vmcb(curr)->rax : saved->rax);

    return true;
}

static void peek_hvm(const struct vcpu *v, struct xenoprof2_peek *peek)
{
    if ( !hvm_paging_enabled(v) )
        return;

    if ( hvm_long_mode_active(v) )
        peek->paging_levels = v->arch.hvm.guest_cr[4] & X86_CR4_LA57 ? 5 : 4;
    else
        peek->paging_levels = hvm_pae_enabled(v) ? 3 : 2;

    peek->page_table = cr3_frame(v->arch.hvm.guest_cr[3]);

    /* With nested HVM, the live VMCB may be unmapped, so it is not read. */
    if ( !cpu_has_svm )
        peek->syscall_entry = v->arch.hvm.vmx.lstar;
    else if ( !nestedhvm_enabled(v->domain) )
        peek->syscall_entry = prof_vmcb(v)->lstar;
}

void prof_peek_vcpu(const struct vcpu *v, struct xenoprof2_peek *peek)
{
    if ( is_hvm_vcpu(v) )
        peek_hvm(v, peek);
    else if ( v->is_initialised )
    {
        peek->paging_levels = is_pv_32bit_vcpu(v) ? 3 : 4;
        peek->page_table = pagetable_get_pfn(v->arch.guest_table);
        peek->syscall_entry = v->arch.pv.syscall_callback_eip;
    }
}
