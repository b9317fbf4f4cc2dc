/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a 64-bit guest by virtual address, through its own page tables.  The guest controls every
 * byte, and may change any between two reads, so everything is copied out once, and the number of
 * pages that an operation may touch is bounded.
 */
#ifndef XENOPROF_SYMBOLS_GUEST_MEMORY_H
#define XENOPROF_SYMBOLS_GUEST_MEMORY_H

#include "util/cursor.h"

#define GUEST_PAGE_SIZE 4096

/* Copies @count frames.  Returns false if any cannot be read, and zeroes the unreadable ones. */
typedef bool frame_reader(void *context, const uint64_t *frames, size_t count, uint8_t *to);

struct guest_memory {
	frame_reader *read_frames;
	/* If set, used instead of read_frames. */
	bool (*read_virtual)(void *context, uint64_t address, void *to, size_t size);
	void (*close)(void *context); /* Or NULL. */
	void *context;
	uint64_t root; /* The frame of the top-level table. */
	unsigned int levels; /* 4 or 5; or 0 with read_virtual. */
	int64_t pages_left;

	/* The last table read at each level. */
	struct cached_table {
		bool is_valid;
		uint64_t frame;
		uint8_t entries[GUEST_PAGE_SIZE];
	} tables[5];
};

void guest_memory_close(struct guest_memory *memory);
typedef struct guest_memory GuestMemory;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GuestMemory, guest_memory_close)

/* With page table isolation, @frame may be the user half of a pair, which lacks the kernel. */
void guest_set_root(struct guest_memory *memory, uint64_t frame, bool may_be_user_half);

bool guest_translate(struct guest_memory *memory, uint64_t address, uint64_t *frame_ret);

static inline bool guest_is_mapped(struct guest_memory *memory, uint64_t address)
{
	return guest_translate(memory, address, &(uint64_t){ 0 });
}

/* Returns false if any of it cannot be read, and zeroes that part. */
bool guest_read(struct guest_memory *memory, uint64_t address, void *to, size_t size);

/* NULL unless all of it can be read, and it is at most @limit bytes. */
GBytes *guest_read_bytes(struct guest_memory *memory, uint64_t address, uint64_t size,
			 size_t limit);

/*
 * For a caller that keeps frames mapped.  @map may return NULL.  Returns 0 if @address is unmapped.
 */
typedef const void *frame_mapper(void *context, uint64_t frame);
uint64_t guest_find_frame(frame_mapper *map, void *context, uint64_t root, unsigned int levels,
			  uint64_t address);

#endif
