/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copying a guest's stacks from dom0, into the parts that Xen's own samples have. */
#ifndef XENOPROF_BACKEND_POLL_STACK_H
#define XENOPROF_BACKEND_POLL_STACK_H

#include "host/host.h"
#include "xenoprof2.h"

struct polled_vcpu {
	uint32_t domid;
	uint64_t page_table;
	unsigned int levels;
	struct xenoprof2_registers_part registers;
};

struct stack_reader *stack_reader_create(struct host *host, const struct xenoprof2_stacks *limits);
void stack_reader_destroy(struct stack_reader *reader);

/* Returns the size of the parts. */
size_t stack_reader_copy(struct stack_reader *reader, const struct polled_vcpu *vcpu, uint8_t *to);

/* Pages stay mapped, to be quick, but not for long: a mapping keeps a dead guest's memory. */
void stack_reader_age(struct stack_reader *reader);

#endif
