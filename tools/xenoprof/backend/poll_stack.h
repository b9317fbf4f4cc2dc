/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copying a guest's stacks from dom0, in the format of the parts that follow Xen's own samples. */
#ifndef XENOPROF_BACKEND_POLL_STACK_H
#define XENOPROF_BACKEND_POLL_STACK_H

#include "backend/poll_pages.h"
#include "xenoprof2.h"

struct polled_vcpu {
	struct polled_space space;
	struct xenoprof2_registers_part registers;
	uint64_t general[XENOPROF2_NR_GENERAL_REGISTERS];
};

/* Returns the size of the parts. */
size_t copy_polled_stacks(struct poll_pages *pages, const struct polled_vcpu *vcpu,
			  struct xenoprof2_stacks limits, uint8_t *to);

#endif
