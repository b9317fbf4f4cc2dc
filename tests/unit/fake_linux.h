/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The structures that inspection reads, for one process with one program.  Each field is a word. */
#ifndef XENOPROF_TESTS_UNIT_FAKE_LINUX_H
#define XENOPROF_TESTS_UNIT_FAKE_LINUX_H

#include "inspect/process_scanner.h"

#define FAKE_PID 77
#define FAKE_PATH "/srv/bin/job"
#define FAKE_CODE_AT 0x7f0000000000 /* All of the file is mapped there. */
#define FAKE_STRUCTS_BYTES (1 << 20)

struct fake_linux {
	struct guest_memory memory;
	struct linux_map map;
	struct linux_view view;
	uint8_t *bytes; /* The structures, and then the file's pages. */
	size_t size, used;
	uint64_t task, mm, vma, tree, file, cache, dentry;
};

/* Of each 64 pages of the file, those with their bit in @evicted are not in the page cache. */
struct fake_linux *fake_linux_create(struct cursor file, uint64_t evicted, bool has_vma_list);
void fake_linux_destroy(struct fake_linux *guest);

void fake_set(struct fake_linux *guest, uint64_t structure, enum field field, uint64_t value);

/*
 * Initialises @scan with one sample of the process, as it is now, at @ip.  The caller clears @scan.
 */
void fake_sample(struct fake_linux *guest, struct process_scan *scan, uint64_t ip,
		 uint64_t time_ns);

#endif
