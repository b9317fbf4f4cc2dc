/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As much of Xen as stack capture uses: a few frames, a vCPU, and Xen's stack and code. */
#ifndef XENOPROF_TESTS_FUZZ_XEN_MEMORY_H
#define XENOPROF_TESTS_FUZZ_XEN_MEMORY_H

#include "../../unit/xen_shim.h"

#define PAGE_SHIFT 12
#define PAGE_MASK (~(PAGE_SIZE - 1UL))
#define PADDR_MASK ((1UL << 52) - 1)
#define PAGETABLE_ORDER 9
#define L1_PAGETABLE_ENTRIES 512
#define _PAGE_PRESENT 0x01
#define _PAGE_PSE 0x80
#define X86_EFLAGS_MBS 2
#define HYPERVISOR_VIRT_START 0xffff800000000000
#define HYPERVISOR_VIRT_END 0xffff880000000000
#define IS_ENABLED(option) true

#define smp_rmb() ((void)0)
#define paddr_to_pfn(address) ((address) >> PAGE_SHIFT)
#define _mfn(frame) (frame)

struct cpu_user_regs {
	uint64_t r15, r14, r13, r12, rbp, others[11], rip, cs, rflags, rsp, ss, es[4];
};

#define PROF_FRAME_SIZE offsetof(struct cpu_user_regs, es)
#define __HYPERVISOR_CS 0xe008

struct domain {
	bool is_pv;
};

struct vcpu {
	struct domain *domain;
};

extern struct vcpu *current;
#define is_pv_domain(d) ((d)->is_pv)

/* Frames 0 to 2 are the guest's, 3 is another domain's, and 4 and 5 hold nested page tables. */
const void *prof_guest_frame(const struct domain *owner, mfn_t mfn);
mfn_t virt_to_mfn(const void *page);
#define prof_guest_still_owns(page) prof_guest_frame(current->domain, virt_to_mfn(page))
#define prof_p2m_root(d) 4
#define prof_p2m_table(mfn) prof_guest_frame(NULL, mfn)

/* Each is a block of the heap, so that ASan sees an access beyond it. */
extern uint8_t *xen_stack, *xen_text;
#define prof_primary_stack() ((unsigned long)xen_stack)
#define guest_cpu_user_regs() ((struct cpu_user_regs *)(xen_stack + PAGE_SIZE))
#define is_kernel_text(address) ((unsigned long)(address) - (unsigned long)xen_text < PAGE_SIZE)

#endif
