// SPDX-License-Identifier: GPL-2.0-or-later
/* The live patch's walk of Xen's stack, on stacks that are laid out by hand and at random. */
#include <criterion/criterion.h>

#include "../fuzz/xen/memory.h"

#define prof_xen_code unwritable_xen_code
#include "../../xen/arch/x86/profiler/payload.h"
#undef prof_xen_code

static struct prof_code prof_xen_code;

#include "../../xen/arch/x86/profiler/frame_rules.c"

#define WORDS (PAGE_SIZE / 8)

/* Offsets in the code.  Only the first three have rules. */
enum { PLAIN = 0x100, WITH_BP = 0x200, SAVES_BP = 0x300, ENTRY = 0x400, LEAF = 0x500 };

static const struct prof_rule rules[] = {
	{ 0 },
	{ PLAIN, 24, 0, PROF_CFA_BY_SP },
	{ WITH_BP, 16, 2, PROF_CFA_BY_BP },
	{ SAVES_BP, 16, 2, PROF_CFA_BY_SP },
	{ ENTRY },
};

const struct prof_code prof_own_code;
uint8_t *xen_stack, *xen_text;

static uint64_t *sp, callers[XENOPROF2_MAX_XEN_CALLERS];
static size_t nr_callers;

static void set_up(void)
{
	xen_text = g_malloc0(PAGE_SIZE);
	xen_stack = g_malloc0(PAGE_SIZE);
	prof_xen_code = (struct prof_code){ (char *)xen_text, (char *)xen_text + PAGE_SIZE, rules,
					    G_N_ELEMENTS(rules) };
	sp = (uint64_t *)xen_stack + WORDS;
}

static void tear_down(void)
{
	g_free(xen_text);
	g_free(xen_stack);
}

TestSuite(frame_rules, .init = set_up, .fini = tear_down);

static uint64_t in(unsigned int function)
{
	return (uint64_t)xen_text + function + 0x20;
}

static void call_from(unsigned int function)
{
	*(uint8_t *)(in(function)-CALL_SIZE) = CALL_OPCODE;
	*--sp = in(function);
}

/* Pushes a whole interrupt frame, and returns its address. */
static struct cpu_user_regs *interrupt(unsigned int function, uint64_t bp)
{
	struct cpu_user_regs *regs = (void *)((char *)sp - PROF_FRAME_SIZE);

	regs->rip = in(function);
	regs->cs = __HYPERVISOR_CS;
	regs->rsp = (uint64_t)sp;
	regs->rbp = bp;
	sp = (uint64_t *)regs;
	return regs;
}

static bool walk_from(uint64_t ip, uint64_t bp)
{
	struct prof_walk walk = { callers, callers + G_N_ELEMENTS(callers), (void *)xen_stack,
				  (void *)(xen_stack + PAGE_SIZE) };
	bool is_whole = prof_walk_xen_stack(
		&walk, &(struct cpu_user_regs){ .rip = ip, .rsp = (uint64_t)sp, .rbp = bp });

	nr_callers = walk.next - callers;
	return is_whole;
}

#define assert_callers(...)                                        \
	do {                                                       \
		const uint64_t wanted[] = { __VA_ARGS__ };         \
		cr_assert_eq(nr_callers, G_N_ELEMENTS(wanted));    \
		cr_assert_arr_eq(callers, wanted, sizeof(wanted)); \
	} while (0)

Test(frame_rules, a_saved_frame_pointer_leads_through_a_frame_of_any_size)
{
	uint64_t bp;

	call_from(ENTRY);
	bp = (uint64_t)--sp;
	sp -= 37;
	call_from(WITH_BP);
	*--sp = bp;
	call_from(SAVES_BP);
	sp -= 2;

	cr_assert(walk_from(in(PLAIN), 12345));
	assert_callers(in(SAVES_BP)-1, in(WITH_BP)-1, in(ENTRY)-1);
}

Test(frame_rules, assembly_in_an_interrupt_leads_to_what_was_interrupted)
{
	uint64_t bp;

	call_from(ENTRY);
	bp = (uint64_t)--sp;
	sp -= 5;
	interrupt(WITH_BP, bp);
	call_from(ENTRY);
	sp -= 2;
	call_from(PLAIN);

	cr_assert(walk_from(in(LEAF), 0));
	assert_callers(in(PLAIN)-1, in(ENTRY)-1, in(WITH_BP), in(ENTRY)-1);
}

Test(frame_rules, an_interrupt_that_has_saved_nothing_is_not_taken_for_a_call)
{
	call_from(ENTRY);
	sp -= 2;
	*(uint8_t *)(in(PLAIN)-CALL_SIZE) = CALL_OPCODE;
	sp = &interrupt(PLAIN, 0)->rip;

	cr_assert(walk_from(in(ENTRY), 0));
	assert_callers(in(PLAIN), in(ENTRY)-1);
}

Test(frame_rules, a_word_that_is_no_code_ends_the_stack_and_is_not_kept)
{
	*--sp = 0x5ec4e7;
	sp -= 2;
	call_from(PLAIN);
	sp -= 2;

	cr_assert_not(walk_from(in(PLAIN), 0));
	assert_callers(in(PLAIN)-1);
}

Test(frame_rules, no_stack_leads_outside_itself_or_to_an_address_that_is_no_code)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(22);
	size_t deepest = 0;

	memset(xen_text, CALL_OPCODE, PAGE_SIZE);
	for (int round = 0; round < 2000; round++) {
		uint64_t *words = (uint64_t *)xen_stack;

		for (size_t i = 0; i < WORDS; i++) {
			const uint64_t kinds[] = {
				(uint64_t)xen_text + g_rand_int_range(random, -8, LEAF),
				(uint64_t)&words[i] + 4 * g_rand_int_range(random, -8, 40),
				__HYPERVISOR_CS,
			};

			words[i] = kinds[g_rand_boolean(random) * g_rand_int_range(random, 0, 3)];
		}
		sp = words + g_rand_int_range(random, 0, WORDS);
		walk_from(words[0], words[g_rand_int_range(random, 0, WORDS)]);
		deepest = MAX(deepest, nr_callers);
		for (size_t i = 0; i < nr_callers; i++)
			if (!is_kernel_text(callers[i]))
				cr_assert_fail("round %d kept a word of the stack", round);
	}
	cr_assert_gt(deepest, 5);
}
