// SPDX-License-Identifier: GPL-2.0-or-later
#include <criterion/criterion.h>
#include <dlfcn.h>

#include "fake_linux.h"
#include "session/containers.h"
#include "symbols/program_names.h"
#include "unwind/rules.h"
#include "util/file.h"

static struct fake_linux *guest;
static struct process_scanner *scanner;
static struct process_table *table;
static GBytes *libc;
static uint64_t qsort_at; /* An offset in the file, whose code is linked at its file offsets. */

static void boot(uint64_t evicted, bool has_vma_list)
{
	Dl_info info;
	void *function = dlsym(dlopen("libc.so.6", RTLD_NOW), "qsort_r");

	cr_assert(dladdr(function, &info) && (libc = read_file(info.dli_fname, 0, NULL)));
	qsort_at = (uint64_t)function - (uint64_t)info.dli_fbase;
	guest = fake_linux_create(cursor_over_bytes(libc), evicted, has_vma_list);
	scanner = process_scanner_create(false);
	table = process_table_create();
}

static void shut_down(void)
{
	process_table_destroy(table);
	process_scanner_destroy(scanner);
	fake_linux_destroy(guest);
	g_bytes_unref(libc);
}

/* Returns the first program whose tables the scan requests, or NULL. */
static const struct guest_program *finish_scan(struct process_scan *scan)
{
	const struct guest_program *program;

	process_scanner_run(scanner, &guest->view, scan);
	for (size_t i = 0; i < scan->events->len; i++)
		process_table_apply(table, &g_array_index(scan->events, struct process_event, i));
	program = scan->programs->len ? scan->programs->pdata[0] : NULL;
	process_scan_clear(scan);
	return program;
}

static const struct guest_program *sample_and_scan(uint64_t time_ns)
{
	struct process_scan scan;

	fake_sample(guest, &scan, FAKE_CODE_AT + qsort_at, time_ns);
	return finish_scan(&scan);
}

static const char *path_at(uint64_t time_ns)
{
	const struct mapping *mapping =
		program_mapping(find_process(table, FAKE_PID, time_ns),
				(struct frame){ FAKE_CODE_AT + qsort_at, MODE_USER }, time_ns);

	return mapping ? mapping->program->path : "";
}

static const char *name_at(const struct image *tables, uint64_t address)
{
	const struct symbol *symbol = symtab_find(tables->table, address - tables->base);

	return symbol ? symtab_name(tables->table, symbol) : NULL;
}

Test(inspect, a_tree_and_a_list_both_lead_to_the_function)
{
	for (int has_list = 0; has_list < 2; has_list++) {
		g_autoptr(Image) tables = NULL;

		boot(0, has_list);
		tables = read_guest_program(&guest->view, sample_and_scan(10), NULL, true);
		cr_assert_str_eq(find_process(table, FAKE_PID, 10)->name, "job");
		cr_assert_str_eq(path_at(10), FAKE_PATH);
		cr_assert_str_eq(name_at(tables, qsort_at), "qsort_r");
		cr_assert(rules_find(tables->rules, qsort_at - tables->rules_base).cfa_offset == 8);
		cr_assert(!sample_and_scan(20));
		shut_down();
	}
}

Test(inspect, missing_pages_cost_names_and_rules_but_make_none_wrong)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(Image) whole = NULL;
	size_t nr_names = 0, nr_lost = 0;

	boot(0, false);
	whole = read_guest_program(&guest->view, sample_and_scan(10), NULL, true);
	shut_down();

	for (int round = 0; round < 32; round++) {
		g_autoptr(Image) part = NULL;

		boot(1ULL << g_rand_int_range(random, 1, 64) | 1ULL << (2 * round + 1), false);
		part = read_guest_program(&guest->view, sample_and_scan(10), NULL, true);
		for (size_t i = 0; i < part->table->count; i++) {
			const struct symbol *symbol = symtab_at(part->table, i);
			uint64_t start = part->base + symbol->offset;
			const struct symbol *real = symtab_find(whole->table, start - whole->base);

			/* The name can be an alias, if the page with the better name is missing. */
			cr_assert(is_stand_in(name_at(part, start)) ||
				  (real->size == symbol->size &&
				   !is_stand_in(name_at(whole, start))));
			nr_names++;
		}
		nr_lost += whole->table->count - MIN(part->table->count, whole->table->count);
		for (size_t i = 0; part->rules && i < part->rules->len; i++) {
			struct unwind_rule rule = g_array_index(part->rules, struct unwind_rule, i);

			cr_assert(rule.kind != RULE_CALL ||
				  rule.cfa_offset ==
					  rules_find(whole->rules, rule.offset + part->rules_base -
									   whole->rules_base)
						  .cfa_offset);
		}
		shut_down();
	}
	cr_assert(nr_names > 32 * 1000 && nr_lost > 100);
}

Test(inspect, a_sample_never_goes_to_the_next_owner_of_its_task)
{
	static const enum field changes[] = { TASK_STARTED, TASK_EXECS, TASK_IN_EXEC };

	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		struct process_scan scan;

		boot(0, false);
		sample_and_scan(10);

		/* The pid runs something else, which has gone again before the scan. */
		fake_set(guest, guest->task, TASK_EXECS, 1);
		fake_sample(guest, &scan, FAKE_CODE_AT + qsort_at, 20);
		fake_set(guest, guest->task, changes[i], 3);
		finish_scan(&scan);
		cr_assert(find_process(table, FAKE_PID, 10) && !find_process(table, FAKE_PID, 20));
		shut_down();
	}
}

Test(inspect, a_mapping_that_was_replaced_names_nothing_until_it_is_steady)
{
	boot(0, false);
	sample_and_scan(10);
	fake_set(guest, guest->vma, VMA_FIRST_PAGE, 1);
	for (uint64_t time_ns = 20; time_ns <= 50; time_ns += 10)
		sample_and_scan(time_ns);
	cr_assert(*path_at(10) && !*path_at(20) && !*path_at(40) && *path_at(50));
	shut_down();
}

Test(inspect, cycles_end_well_within_the_budget)
{
	for (int cycle = 0; cycle < 3; cycle++) {
		boot(0, cycle == 0);
		if (cycle == 0)
			fake_set(guest, guest->vma, VMA_NEXT, guest->vma);
		else if (cycle == 1)
			fake_set(guest, guest->tree, MAPLE_GAP_SLOTS, guest->tree | 3 << 3 | 2);
		else
			fake_set(guest, guest->dentry, DENTRY_PARENT, guest->task);
		fake_set(guest, guest->task, DENTRY_PARENT, guest->dentry);
		sample_and_scan(10);
		cr_assert(find_process(table, FAKE_PID, 10) && strcmp(path_at(10), FAKE_PATH));
		cr_assert(guest->view.budget > PAGE_COST * 16000);
		shut_down();
	}
}

#define ID "0123456789ab0000000000000000000000000000000000000000000000000000"

Test(inspect, containers_have_the_names_that_their_runtimes_show)
{
	static const char *const cases[][2] = {
		{ "0::/system.slice/docker-" ID ".scope\n", "0123456789ab" },
		{ "4:cpu:/docker/" ID "\n0::/\n", "0123456789ab" },
		{ "/kubepods.slice/kubepods-pod1.slice/cri-containerd-" ID ".scope",
		  "0123456789ab" },
		{ "/machine.slice/libpod-" ID ".scope/container", "0123456789ab" },
		{ "/machine.slice/libpod-conmon-" ID ".scope", "" },
		{ "/lxc.payload.mail/system.slice/cron.service", "mail" },
		{ "/machine.slice/systemd-nspawn@build.service/payload", "build" },
		{ "/machine.slice/machine-qemu\\x2d1.scope", "" },
		{ "/system.slice/docker.service", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = container_name(cases[i][0], 0);

		cr_assert_str_eq(name, cases[i][1]);
	}
}
