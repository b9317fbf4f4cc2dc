/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory of a small Linux guest, made up in an array, for the code that reads one. */
#ifndef XENOPROF_TESTS_UNIT_FAKE_GUEST_H
#define XENOPROF_TESTS_UNIT_FAKE_GUEST_H

#include "symbols/guest_modules.h"

#define FAKE_FRAMES 4096
#define FAKE_ROOT 2

/* Guest frame 512, and all after it, are mapped here: the kernel has a slide. */
#define FAKE_TEXT 0xffffffff82e00000
#define FAKE_BANNER (FAKE_TEXT + 0x1ff000)
#define FAKE_TABLES (FAKE_TEXT + 0x200000)
#define FAKE_BTF (FAKE_TEXT + 0x300000)
#define FAKE_MODULE_LIST (FAKE_TEXT + 0x310000)
#define FAKE_FREE (FAKE_TEXT + 0x400000)

struct fake_module {
	uint32_t state;
	uint64_t next;
	char name[56];
	uint64_t base;
	uint32_t text_size;
	uint64_t symtab;
	uint32_t num_symtab;
	uint64_t strtab;
};

struct fake_guest {
	uint8_t *ram;
	uint64_t frames_read;
	struct guest_memory memory;
};

struct fake_guest *fake_guest_create(void);
void fake_guest_destroy(struct fake_guest *guest);

/* As at the start of a look: with nothing cached, and the whole allowance. */
struct guest_memory *fake_guest_memory(struct fake_guest *guest, int64_t max_pages);

uint64_t *fake_table(struct fake_guest *guest, uint64_t frame);
void *fake_at(struct fake_guest *guest, uint64_t address);

/* The @n-th module, with one function, "poll", at the start of its code. */
struct fake_module *fake_load_module(struct fake_guest *guest, unsigned int n);

#endif
