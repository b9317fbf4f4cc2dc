// SPDX-License-Identifier: GPL-2.0-or-later
/* The unwinder on this very process, compared with glibc's, and on random stacks. */
#include <criterion/criterion.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <ucontext.h>

#include "symbols/elf_file.h"
#include "unwind/program_rules.h"
#include "unwind/unwind.h"
#include "util/file.h"

#define DEPTH 64

extern void *__libc_stack_end;

static GPtrArray *programs;

static int add_program(struct dl_phdr_info *info, G_GNUC_UNUSED size_t size,
		       G_GNUC_UNUSED void *unused)
{
	const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
	bool is_needed = !*info->dlpi_name || strstr(path, "libc.so") || strstr(path, "criterion");
	g_autoptr(GBytes) bytes = is_needed ? read_file(path, 0, NULL) : NULL;
	g_autoptr(Elf) elf = bytes ? open_elf(bytes, NULL) : NULL;
	g_autoptr(GByteArray) sent = g_byte_array_new();
	g_autoptr(Image) program = program_create(path);
	struct cursor received;

	if (!elf || !read_program_rules(program, elf))
		return 0;
	encode_rules(sent, program->rules);
	g_array_unref(program->rules);
	received = cursor_over(sent->data, sent->len);
	program->rules = decode_rules(&received);
	program->rules_base += info->dlpi_addr;
	g_ptr_array_add(programs, g_steal_pointer(&program));
	return 0;
}

static enum code_verdict find_own_rule(G_GNUC_UNUSED void *context, uint64_t address,
				       struct unwind_rule *rule_ret)
{
	for (size_t i = 0; i < programs->len && !rule_ret->kind; i++) {
		const struct image *program = programs->pdata[i];

		*rule_ret = rules_find(program->rules, address - program->rules_base);
	}
	return CODE_KNOWN;
}

static struct frame ours[DEPTH];
static void *theirs[DEPTH];
static unsigned int our_depth, their_depth;
static bool is_whole;

static __attribute__((no_sanitize_address)) void copy_stack(uint64_t *to,
							    const volatile uint64_t *from,
							    size_t size)
{
	for (size_t i = 0; i < size / 8; i++)
		to[i] = from[i];
}

static void unwind_both_ways(G_GNUC_UNUSED int number)
{
	struct unwinding u = {
		.find_rule = find_own_rule, .frames = ours, .max_depth = DEPTH, .nr_copies = 1
	};
	g_autofree uint64_t *copy = NULL;
	size_t size;

	asm volatile("lea (%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
		     : "=a"(u.registers.ip), "=c"(u.registers.sp), "=d"(u.registers.bp));
	size = (uintptr_t)__libc_stack_end - u.registers.sp;
	copy_stack(copy = g_malloc(size), (void *)u.registers.sp, size);
	u.copies[0] = (struct stack_copy){ u.registers.sp, cursor_over(copy, size) };
	is_whole = unwind(&u);
	our_depth = u.depth;
	their_depth = backtrace(theirs, DEPTH);
}

Test(unwind, agrees_with_glibc_through_a_signal_handler)
{
	programs = image_list_create();
	dl_iterate_phdr(add_program, NULL);
	signal(SIGUSR1, unwind_both_ways);
	raise(SIGUSR1);

	cr_assert(is_whole);
	cr_assert(our_depth > 6 && their_depth >= our_depth, "%u and %u", our_depth, their_depth);
	/* From the outside in, since the sanitizer adds a frame to glibc's. */
	for (unsigned int i = 1; i < our_depth; i++)
		cr_assert_leq((uintptr_t)theirs[their_depth - i] - ours[our_depth - i].ip, 1,
			      "frame %u", i);
}

static enum code_verdict find_any_rule(void *random, G_GNUC_UNUSED uint64_t address,
				       struct unwind_rule *rule_ret)
{
	*rule_ret =
		(struct unwind_rule){ .kind = g_rand_boolean(random) ?
						      RULE_CALL :
						      g_rand_int_range(random, 0, NR_RULE_KINDS),
				      .cfa_base = g_rand_int_range(random, 0, NR_CFA_BASES),
				      .cfa_offset = 8 * g_rand_int_range(random, -2, 6),
				      .bp_place = g_rand_int_range(random, 0, NR_BP_PLACES) };
	return CODE_POSSIBLE;
}

Test(unwind, any_bytes_under_any_rules_end_and_never_go_back_into_the_kernel)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	const uint64_t bases[] = { 0xffffc90000010000, 0x7ffc0000 };
	unsigned int deepest = 0;
	uint64_t words[2][64];

	for (int i = 0; i < 20000; i++) {
		struct unwinding u = { .registers = { bases[0], bases[0], bases[0] + 64 },
				       .nr_copies = 2,
				       .find_rule = find_any_rule,
				       .context = random,
				       .frames = ours,
				       .max_depth = DEPTH };

		for (int s = 0; s < 2; s++) {
			for (size_t w = 0; w < G_N_ELEMENTS(words[s]); w++)
				words[s][w] = bases[g_rand_int_range(random, 0, 8) ? s : !s] +
					      g_rand_int_range(random, -1, 66) * 8;
			u.copies[s] = (struct stack_copy){
				bases[s], cursor_over(words[s], sizeof(words[s]) - i % 9)
			};
		}
		unwind(&u);
		deepest = MAX(deepest, u.depth);
		for (unsigned int f = 1; f < u.depth; f++)
			if (ours[f].mode == MODE_KERNEL && ours[f - 1].mode == MODE_USER)
				cr_assert_fail("case %d", i);
	}
	cr_assert_gt(deepest, 5);
}
