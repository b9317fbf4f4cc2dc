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

static void look_once(struct fake_linux *guest, struct census *census, struct process_table *table,
		      uint64_t time_ns)
{
	struct census_look look;

	fake_sample(guest, &look, FAKE_CODE_AT, time_ns);
	look.with_stacks = true;
	census_take_look(census, &guest->view, &look);
	for (size_t i = 0; i < look.events->len; i++)
		process_table_apply(table, &g_array_index(look.events, struct process_event, i));
	for (size_t i = 0; i < look.programs->len; i++) {
		g_autoptr(Image) tables =
			read_guest_program(&guest->view, look.programs->pdata[i], NULL, true);

		for (size_t j = 0; tables && j < tables->table->count; j++)
			g_assert(symtab_find(tables->table, symtab_at(tables->table, j)->offset) ==
				 symtab_at(tables->table, j));
	}
	census_look_clear(&look);
}

void fuzz(struct cursor input)
{
	bool has_vma_list = cursor_uint(&input, 1) % 2;
	uint64_t evicted = cursor_uint(&input, 8);
	struct cursor changes = cursor_take(&input, 10 * cursor_uint(&input, 1));
	struct fake_linux *guest = fake_linux_create(input, evicted, has_vma_list);
	struct process_table *table = process_table_create();
	struct census *census = census_create(false);

	read_layout(&(struct layout){}, input, NULL);
	for (uint64_t time_ns = 10; time_ns <= 30; time_ns += 10) {
		change_words(guest, &changes, 4);
		look_once(guest, census, table, time_ns);
	}
	process_table_destroy(table);
	census_destroy(census);
	fake_linux_destroy(guest);
}
