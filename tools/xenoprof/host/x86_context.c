// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/x86_context.h"

#include <errno.h>

#include "host/private.h"

#include <xen/hvm/save.h>

#define CR0_PAGING (1UL << 31)
#define EFER_LONG_MODE (1 << 10)

static void peek_at_hvm(struct host *host, struct xenoprof2_peek *peek)
{
	struct hvm_hw_cpu cpu;

	if (xc_domain_hvm_getcontext_partial(host->control, peek->domid, HVM_SAVE_CODE(CPU),
					     peek->vcpu, &cpu, sizeof(cpu)) ||
	    !(cpu.cr0 & CR0_PAGING))
		return;
	peek->paging_levels = !(cpu.msr_efer & EFER_LONG_MODE) ? 3 : cpu.cr4 & CR4_LA57 ? 5 : 4;
	peek->page_table = FRAME_OF_CR3(cpu.cr3);
	peek->syscall_entry = cpu.msr_lstar;
}

static void peek_at_pv(struct host *host, struct xenoprof2_peek *peek)
{
	vcpu_guest_context_any_t context;
	unsigned int width;

	/* Xen refuses the context of a vCPU that is down, and of the calling vCPU. */
	if (xc_domain_get_guest_width(host->control, peek->domid, &width) ||
	    xc_vcpu_getcontext(host->control, peek->domid, peek->vcpu, &context))
		return;
	peek->paging_levels = width == 8 ? 4 : 3;
	if (width == 8) {
		peek->page_table = FRAME_OF_CR3(context.x64.ctrlreg[3]);
		peek->syscall_entry = context.x64.syscall_callback_eip;
	}
}

int peek_at_context(struct host *host, uint32_t domid, uint32_t vcpu, struct xenoprof2_peek *peek)
{
	xc_domaininfo_t info;

	*peek = (struct xenoprof2_peek){ .domid = domid, .vcpu = vcpu };
	if (xc_domain_getinfolist(host->control, domid, 1, &info) != 1 || info.domain != domid ||
	    vcpu > info.max_vcpu_id)
		return -ESRCH;
	(info.flags & XEN_DOMINF_hvm_guest ? peek_at_hvm : peek_at_pv)(host, peek);
	return 0;
}
