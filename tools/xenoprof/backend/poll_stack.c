// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/poll_stack.h"

#include <sys/mman.h>

#include "host/guests.h"
#include "host/private.h"
#include "symbols/guest_memory.h"
#include "unwind/unwind.h"

#define MAX_MAPPED 1024
#define MAPPED_FOR_US G_USEC_PER_SEC
#define DOMID_SHIFT 48

struct stack_reader {
	struct host *host;
	struct xenoprof2_stacks limits;
	GHashTable *pages; /* By domain and frame; NULL for one that cannot be mapped. */
	int64_t emptied_us;
	const struct polled_vcpu *vcpu;
};

struct stack_reader *stack_reader_create(struct host *host, const struct xenoprof2_stacks *limits)
{
	struct stack_reader reader = { .host = host,
				       .limits = *limits,
				       .pages = g_hash_table_new(NULL, NULL) };

	return g_memdup2(&reader, sizeof(reader));
}

static gboolean unmap(G_GNUC_UNUSED void *key, void *page, void *host)
{
	if (page)
		xenforeignmemory_unmap(((struct host *)host)->memory, page, 1);
	return true;
}

void stack_reader_destroy(struct stack_reader *reader)
{
	g_hash_table_foreach_remove(reader->pages, unmap, reader->host);
	g_hash_table_unref(reader->pages);
	g_free(reader);
}

void stack_reader_age(struct stack_reader *reader)
{
	int64_t now_us = g_get_monotonic_time();

	if (now_us < reader->emptied_us + MAPPED_FOR_US &&
	    g_hash_table_size(reader->pages) < MAX_MAPPED)
		return;
	g_hash_table_foreach_remove(reader->pages, unmap, reader->host);
	reader->emptied_us = now_us;
}

static const void *map_frame(void *context, uint64_t frame)
{
	struct stack_reader *reader = context;
	void *key = GSIZE_TO_POINTER((uint64_t)reader->vcpu->domid << DOMID_SHIFT | frame), *page;

	if (!g_hash_table_lookup_extended(reader->pages, key, NULL, &page)) {
		page = NULL;
		if (host_may_map(reader->host, reader->vcpu->domid))
			page = xenforeignmemory_map(reader->host->memory, reader->vcpu->domid,
						    PROT_READ, 1, &frame, NULL);
		g_hash_table_insert(reader->pages, key, page);
	}
	return page;
}

/* Returns the stack pointer of the stack that this one was entered from, or 0. */
static uint64_t copy_stack(struct stack_reader *reader, uint64_t sp, uint32_t *budget, uint8_t **to)
{
	struct xenoprof2_memory_part *part = (void *)*to;
	uint8_t *next = (uint8_t *)(part + 1);
	uint64_t address = sp & ~7ULL, before = 0;
	const uint8_t *page;

	while (*budget && (page = guest_find_page(map_frame, reader, reader->vcpu->page_table,
						  reader->vcpu->levels, address))) {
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

size_t stack_reader_copy(struct stack_reader *reader, const struct polled_vcpu *vcpu, uint8_t *to)
{
	struct xenoprof2_registers_part registers = vcpu->registers;
	struct xenoprof2_stacks left = reader->limits;
	uint64_t sp = registers.sp;
	uint8_t *next;

	reader->vcpu = vcpu;
	registers.record = (struct xenoprof2_record){ XENOPROF2_PART_REGISTERS, sizeof(registers) };
	next = mempcpy(to, &registers, sizeof(registers));
	for (int i = 1; i < MAX_STACK_COPIES && is_kernel_address(sp); i++)
		sp = copy_stack(reader, sp, &left.kernel_bytes, &next);
	if (sp && !is_kernel_address(sp))
		copy_stack(reader, sp, &left.user_bytes, &next);
	return next - to;
}
