// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/poll_stack.h"

#include "symbols/guest_memory.h"
#include "unwind/unwind.h"

/* User code may keep data this far below its stack pointer. */
#define RED_ZONE 128

/* Returns the stack pointer of the stack that this one was entered from, or 0. */
static uint64_t copy_stack(struct poll_pages *pages, const struct polled_space *space, uint64_t sp,
			   uint32_t *budget, uint8_t **to)
{
	struct xenoprof2_memory_part *part = (void *)*to;
	uint8_t *next = (uint8_t *)(part + 1);
	uint64_t address = sp & ~7ULL, before = 0;
	const uint8_t *page;

	while (*budget && (page = find_polled_page(pages, space, address))) {
		size_t offset = address % GUEST_PAGE_SIZE,
		       size = MIN(GUEST_PAGE_SIZE - offset, *budget);

		next = mempcpy(next, page + offset, size);
		address += size;
		*budget -= size;
		before = is_kernel_address(sp) && address % GUEST_PAGE_SIZE == 0 ?
				 stack_entered_from(page + GUEST_PAGE_SIZE) :
				 0;
		if (before && !is_kernel_address(before))
			break;
	}
	*part = (struct xenoprof2_memory_part){ { XENOPROF2_PART_MEMORY, next - *to },
						0,
						sp & ~7ULL };
	*to = next;
	return before;
}

size_t copy_polled_stacks(struct poll_pages *pages, const struct polled_vcpu *vcpu,
			  struct xenoprof2_stacks limits, uint8_t *to)
{
	struct xenoprof2_registers_part registers = vcpu->registers;
	uint64_t sp = registers.sp;
	size_t more = is_kernel_address(sp) ? 0 : sizeof(vcpu->general);
	uint8_t *next;

	registers.record =
		(struct xenoprof2_record){ XENOPROF2_PART_REGISTERS, sizeof(registers) + more };
	next = mempcpy(mempcpy(to, &registers, sizeof(registers)), vcpu->general, more);
	for (int i = 1; i < MAX_STACK_COPIES && is_kernel_address(sp); i++)
		sp = copy_stack(pages, &vcpu->space, sp, &limits.kernel_bytes, &next);
	if (!sp || is_kernel_address(sp))
		return next - to;

	if (limits.user_bytes > 4 * RED_ZONE &&
	    find_polled_page(pages, &vcpu->space, sp - RED_ZONE))
		sp -= RED_ZONE;
	copy_stack(pages, &vcpu->space, sp, &limits.user_bytes, &next);
	return next - to;
}
