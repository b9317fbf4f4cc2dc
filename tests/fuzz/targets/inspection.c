// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Inspects a process with an arbitrary program in its page cache, and corrupted kernel structures.
 */
#include "../../unit/fake_linux.h"
#include "../fuzz.h"
#include "unwind/rules.h"

static void change_words(struct fake_linux *guest, struct cursor *changes, size_t count)
{
	while (count-- && cursor_left(changes)) {
		size_t offset = 8 * cursor_uint(changes, 2);
		uint64_t value = cursor_uint(changes, 8);

		memcpy(guest->bytes + offset, &value, sizeof(value));
	}
}

static void scan_once(struct fake_linux *guest, struct process_scanner *scanner,
		      struct process_table *table, uint64_t time_ns)
{
	struct process_scan scan;

	fake_sample(guest, &scan, FAKE_CODE_AT, time_ns);
	scan.with_stacks = true;
	process_scanner_run(scanner, &guest->view, &scan);
	for (size_t i = 0; i < scan.events->len; i++)
		process_table_apply(table, &g_array_index(scan.events, struct process_event, i));
	for (size_t i = 0; i < scan.programs->len; i++) {
		g_autoptr(Image) tables =
			read_guest_program(&guest->view, scan.programs->pdata[i], NULL, true);

		for (size_t j = 0; tables && j < tables->table->count; j++)
			g_assert(symtab_find(tables->table, symtab_at(tables->table, j)->offset) ==
				 symtab_at(tables->table, j));
	}
	process_scan_clear(&scan);
}

void fuzz(struct cursor input)
{
	bool has_vma_list = cursor_uint(&input, 1) % 2;
	uint64_t evicted = cursor_uint(&input, 8);
	struct cursor changes = cursor_take(&input, 10 * cursor_uint(&input, 1));
	struct fake_linux *guest = fake_linux_create(input, evicted, has_vma_list);
	struct process_table *table = process_table_create();
	struct process_scanner *scanner = process_scanner_create(false);

	read_layout(&(struct layout){}, input, NULL);
	for (uint64_t time_ns = 10; time_ns <= 30; time_ns += 10) {
		change_words(guest, &changes, 4);
		scan_once(guest, scanner, table, time_ns);
	}
	process_table_destroy(table);
	process_scanner_destroy(scanner);
	fake_linux_destroy(guest);
}
