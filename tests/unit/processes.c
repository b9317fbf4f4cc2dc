// SPDX-License-Identifier: GPL-2.0-or-later
#include <criterion/criterion.h>

#include "agent/jit.h"
#include "session/processes.h"

#define PIDS 6
#define PAGES 8
#define STEPS 3000

/* A simple reference model: each process has its own copy of the mapping of every page. */
struct plain_process {
	bool is_known;
	uint64_t biases[PAGES];
};

static void apply_plainly(struct plain_process *all, const struct process_event *event)
{
	struct plain_process *process = &all[event->pid];

	if (event->change == PROCESSES_UNKNOWN)
		memset(all, 0, PIDS * sizeof(*all));
	else if (event->change == PROCESS_FORKED)
		*process = all[event->parent];
	else if (event->change == PROCESS_BEGINS || event->change == PROCESS_GONE)
		*process = (struct plain_process){};
	for (uint64_t page = event->mapping.start;
	     event->change == PROCESS_MAPS && page < MIN(event->mapping.end, PAGES); page++)
		process->biases[page] = event->mapping.bias;
	process->is_known = event->change < PROCESS_GONE;
}

static void assert_alike(const struct process_table *table, const struct plain_process *all,
			 uint64_t time_ns)
{
	for (uint32_t pid = 0; pid < PIDS; pid++) {
		const struct process *process = find_process(table, pid, time_ns);

		cr_assert_eq(!!process, all[pid].is_known, "pid %u at %lu", pid, time_ns);
		for (uint64_t page = 0; page < PAGES; page++) {
			const struct mapping *mapping = find_mapping(process, page, time_ns);

			if ((mapping ? mapping->bias : 0) != all[pid].biases[page])
				cr_assert_fail("pid %u, page %lu at %lu", pid, page, time_ns);
		}
	}
}

Test(processes, every_moment_reads_as_it_was_whether_pruned_or_not)
{
	static struct plain_process history[STEPS][PIDS];
	struct process_table *whole = process_table_create(), *pruned = process_table_create();
	g_autoptr(GRand) random = g_rand_new_with_seed(6);

	for (uint64_t now = 1; now < STEPS; now++) {
		int dice = g_rand_int_range(random, 0, 100);
		uint64_t start = g_rand_int_range(random, 0, PAGES);
		const struct process_event event = {
			.change = !dice	    ? PROCESSES_UNKNOWN :
				  dice < 50 ? PROCESS_MAPS :
					      dice % PROCESSES_UNKNOWN,
			.pid = g_rand_int_range(random, 0, PIDS),
			.parent = g_rand_int_range(random, 0, PIDS),
			.time_ns = now,
			.mapping = { start, start + 1 + dice % 3, now },
		};

		memcpy(history[now], history[now - 1], sizeof(history[now]));
		apply_plainly(history[now], &event);
		process_table_apply(whole, &event);
		process_table_apply(pruned, &event);
		process_table_prune(pruned, now - 1);
		if (now % 10 == 0)
			assert_alike(pruned, history[now - 1], now - 1);
	}
	for (uint64_t now = 0; now < STEPS; now += 3)
		assert_alike(whole, history[now], now);
	cr_assert_lt(process_table_size(pruned), process_table_size(whole) / 20);
	process_table_destroy(whole);
	process_table_destroy(pruned);
}

/* An agent sees changes from just before its scan, and reports them after the scan. */
Test(processes, a_change_from_before_the_scan_adds_to_what_the_scan_found)
{
	const struct process_event events[] = {
		{ .change = PROCESS_BEGINS, .pid = 1, .time_ns = 20, .name = "loading" },
		{ .change = PROCESS_MAPS, .pid = 1, .time_ns = 20, .mapping = { 0, 1 } },
		{ .change = PROCESS_BEGINS, .pid = 2, .time_ns = 20, .name = "old" },
		{ .change = PROCESS_MAPS, .pid = 2, .time_ns = 20, .mapping = { 0, 1 } },
		{ .change = PROCESS_MAPS, .pid = 1, .time_ns = 18, .mapping = { 1, 2 } },
		{ .change = PROCESS_RENAMED, .pid = 2, .time_ns = 19, .name = "new" },
	};
	struct process_table *table = process_table_create();
	const struct process *loading, *renamed;

	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		process_table_apply(table, &events[i]);
	loading = find_process(table, 1, 30);
	renamed = find_process(table, 2, 30);

	cr_expect_eq(g_strcmp0(loading->name, "loading"), 0);
	cr_expect_not_null(find_mapping(loading, 0, 30));
	cr_expect_not_null(find_mapping(loading, 1, 30));
	cr_expect_str_eq(renamed->name, "new");
	cr_expect_not_null(find_mapping(renamed, 0, 30));
	process_table_destroy(table);
}

static const struct mapping *find_plainly(const struct mapping *all, size_t count, uint64_t address,
					  struct log_moment moment)
{
	for (const struct mapping *mapping = all + count; mapping-- > all;)
		if (address >= mapping->start && address < mapping->end &&
		    (mapping->from_ns < moment.time_ns ||
		     (mapping->from_ns == moment.time_ns &&
		      (size_t)(mapping - all) < moment.position)))
			return mapping;
	return NULL;
}

/* The log has blocks of every size, and times that are equal or a little out of order. */
Test(processes, a_long_log_gives_what_a_plain_search_does_in_few_steps)
{
	const size_t count = 2 * 65536 + 3 * 2048 + 100;
	g_autofree struct mapping *all = g_new(struct mapping, count);
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	struct mapping_log *log = NULL;
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t start = g_rand_int_range(random, 0, 1 << 18);

		all[i] = (struct mapping){ start, start + g_rand_int_range(random, 0, 9), i,
					   i / 8 + g_rand_int_range(random, 0, 3), NULL };
		log = mapping_log_add(log, &all[i]);
	}
	for (int i = 0; i < 1000; i++) {
		size_t position = g_rand_int_range(random, 0, count), steps = 500;
		const struct log_moment moment = { all[position].from_ns, position + i % 2 };
		uint64_t address = i % 4 < 2 ? all[position].start :
					       (uint64_t)g_rand_int_range(random, 0, 1 << 18);
		const struct mapping *ours = mapping_log_find(log, address, moment, &steps);
		const struct mapping *plain = find_plainly(all, count, address, moment);

		cr_assert_eq(ours ? ours->bias : count, plain ? plain->bias : count);
		cr_assert_gt(steps, 0);
		found += !!plain;
	}
	cr_assert(found > 500 && found < 1000);
	mapping_log_destroy(log);
}

Test(processes, a_jit_map_as_runtimes_write_it)
{
	char text[] =
		"A title\r\n\r\n0x3000 0x10 third\r\n1000 20 old name\n10F0 0 empty\n1010 20 Lnew;::name ()V \n2000 8";
	g_autoptr(Symtab) table = parse_jit_map(text);

	cr_assert_eq(table->count, 2);
	cr_assert_str_eq(symtab_name(table, symtab_find(table, 0x102f)), "Lnew;::name ()V");
	cr_assert_str_eq(symtab_name(table, symtab_find(table, 0x3000)), "third");
	cr_assert_null(symtab_find(table, 0x1000));
}
