/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An x86 vCPU's registers, as any toolstack can read them. */
#ifndef XENOPROF_HOST_X86_CONTEXT_H
#define XENOPROF_HOST_X86_CONTEXT_H

#include "host/guests.h"

#define FRAME_OF_CR3(cr3) ((cr3) >> 12 & ((1ULL << 40) - 1))
#define CR4_LA57 (1 << 12)

/* host_peek_vcpu() for a Xen without the profiler. */
int peek_at_context(struct host *host, uint32_t domid, uint32_t vcpu, struct xenoprof2_peek *peek);

#endif
