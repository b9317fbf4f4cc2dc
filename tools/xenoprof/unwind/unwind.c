// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/unwind.h"

#define WORD 8
#define USER_START 4096
#define USER_END (1ULL << 56)

/* Where the registers are in each kind of saved frame. */
struct layout {
	unsigned int ip, sp, bp;
};

#define REGISTERS_BEFORE_INTERRUPT_FRAME 128
#define INTERRUPT_FRAME_SIZE 40
#define INTERRUPT_CS 8
#define FRED_PADDING 16
static const struct layout layouts[NR_RULE_KINDS] = {
	[RULE_REGISTERS] = { 128, 152, 32 },
	[RULE_INTERRUPT] = { 0, 24, 0 },
	[RULE_SIGNAL] = { 168, 160, 120 },
};

/* Code that has no rule, and at most this much on its stack, is kernel entry or exit code. */
#define MAX_ENTRY_BYTES 64

/* In Linux's pt_regs, by their numbers in DWARF. */
static const uint8_t saved_at[NR_GENERAL_REGISTERS] = { 80, 96, 88, 40, 104, 112, 32, 152,
							72, 64, 56, 48, 24,  16,  8,  0 };

#define PLT_ENTRY_SIZE 16
#define PLT_PUSH_END 11

static const struct stack_copy *find_copy(const struct unwinding *u, uint64_t address)
{
	for (const struct stack_copy *copy = u->copies; copy < u->copies + u->nr_copies; copy++)
		if (cursor_left(&copy->bytes) >= WORD &&
		    address - copy->address <= cursor_left(&copy->bytes) - WORD)
			return copy;
	return NULL;
}

static inline bool peek(const struct unwinding *u, uint64_t address, uint64_t *word_ret)
{
	const struct stack_copy *copy = find_copy(u, address);

	if (copy)
		memcpy(word_ret, copy->bytes.next + (address - copy->address), WORD);
	return copy;
}

static bool restore(const struct unwinding *u, enum rule_kind kind, uint64_t at,
		    struct registers *to)
{
	const struct layout *layout = &layouts[kind];

	return peek(u, at + layout->ip, &to->ip) && peek(u, at + layout->sp, &to->sp) &&
	       (!layout->bp || peek(u, at + layout->bp, &to->bp));
}

static bool read_register(const struct unwinding *u, unsigned int number, uint64_t *value_ret)
{
	if (number == REGISTER_SP || number == REGISTER_BP) {
		*value_ret = number == REGISTER_SP ? u->registers.sp : u->registers.bp;
		return true;
	}
	if (cursor_left(&u->general) < NR_GENERAL_REGISTERS * WORD)
		return u->general_at && peek(u, u->general_at + saved_at[number], value_ret);
	*value_ret = cursor_uint_at(u->general, number * WORD, WORD);
	return true;
}

static bool read_slot(const struct unwinding *u, struct unwind_rule rule, uint64_t *cfa)
{
	uint64_t base, index = 0;

	if (!read_register(u, rule.cfa_register, &base) ||
	    (rule.cfa_index && !read_register(u, rule.cfa_index, &index)) ||
	    !peek(u, base + index * WORD + rule.slot_offset, cfa))
		return false;
	*cfa += rule.slot_addend;
	return true;
}

static bool find_cfa(const struct unwinding *u, struct unwind_rule rule, uint64_t *cfa)
{
	const struct registers *r = &u->registers;

	*cfa = rule.cfa_base == CFA_BP ? r->bp : r->sp;
	if (rule.cfa_base == CFA_IN_SLOT)
		return read_slot(u, rule, cfa);
	if (rule.cfa_base == CFA_REGISTER && !read_register(u, rule.cfa_register, cfa))
		return false;
	if (rule.cfa_base == CFA_AT_BP_OFFSET)
		return peek(u, r->bp + rule.cfa_offset, cfa);
	if (rule.cfa_base == CFA_AT_SP && !peek(u, r->sp, cfa))
		return false;
	if (rule.cfa_base == CFA_PLT && r->ip % PLT_ENTRY_SIZE >= PLT_PUSH_END)
		*cfa += WORD;
	*cfa += rule.cfa_offset;
	return true;
}

static void move_to(struct unwinding *u, struct registers next, uint64_t general_at)
{
	u->registers = next;
	u->general.next = u->general.end;
	u->general_at = general_at;
}

static bool follow_rule(struct unwinding *u, struct unwind_rule rule)
{
	struct registers *r = &u->registers, next = *r;
	uint64_t cfa;

	if (rule.kind < RULE_CALL || !find_cfa(u, rule, &cfa))
		return false;

	if (rule.kind != RULE_CALL) {
		if (!restore(u, rule.kind, cfa, &next))
			return false;
	} else if (peek(u, cfa - WORD, &next.ip)) {
		next.sp = cfa;
	} else {
		return false;
	}
	/* Within one stack each step goes up, so a cycle ends here. */
	if (next.sp <= r->sp && find_copy(u, next.sp) == find_copy(u, r->sp))
		return false;

	/*
	 * Once bp has been popped, its slot is below the copy, so peek() fails and the register is
	 * kept.
	 */
	if (rule.bp_place != BP_UNCHANGED)
		peek(u, (rule.bp_place == BP_BY_CFA ? cfa : r->bp) + rule.bp_offset, &next.bp);
	move_to(u, next, rule.kind == RULE_REGISTERS ? cfa : 0);
	return true;
}

static struct unwind_rule by_frame_pointer(const struct registers *r)
{
	/* A kernel with frame pointers marks saved registers by the lowest bit. */
	if (is_kernel_address(r->ip) && r->bp % WORD == 1)
		return (struct unwind_rule){ .kind = RULE_REGISTERS,
					     .cfa_base = CFA_BP,
					     .cfa_offset = -1 };
	return (struct unwind_rule){ .kind = r->bp % WORD ? RULE_UNUSABLE : RULE_CALL,
				     .cfa_base = CFA_BP,
				     .cfa_offset = 2 * WORD,
				     .bp_place = BP_BY_BP };
}

/* For when the rules end in a kernel's entry code, with the user's frame just above. */
static bool leave_kernel(struct unwinding *u)
{
	struct registers *r = &u->registers, next = *r;
	const struct stack_copy *copy = find_copy(u, r->sp);

	for (unsigned int padding = 0; copy && padding <= FRED_PADDING; padding += FRED_PADDING) {
		uint64_t frame =
			copy->address + cursor_left(&copy->bytes) - padding - INTERRUPT_FRAME_SIZE;
		bool has_all = frame - r->sp == REGISTERS_BEFORE_INTERRUPT_FRAME;
		uint64_t cs = 0;

		if ((frame - r->sp <= MAX_ENTRY_BYTES || has_all) &&
		    peek(u, frame + INTERRUPT_CS, &cs) && cs <= UINT16_MAX && (cs & 3) == 3 &&
		    restore(u, has_all ? RULE_REGISTERS : RULE_INTERRUPT, has_all ? r->sp : frame,
			    &next) &&
		    !is_kernel_address(next.ip | next.sp)) {
			move_to(u, next, has_all ? r->sp : 0);
			return true;
		}
	}
	return false;
}

static bool can_be_code(uint64_t address, const struct frame *callee)
{
	if (is_kernel_address(address))
		return callee->mode == MODE_KERNEL;
	return address >= USER_START && address < USER_END;
}

bool unwind(struct unwinding *u)
{
	bool is_return_address = false, has_frame_pointers = false;

	for (unsigned int first = u->depth; u->depth < u->max_depth;) {
		uint64_t address = u->registers.ip - is_return_address;
		bool in_kernel = is_kernel_address(address), is_guess;
		struct unwind_rule rule = {};
		enum code_verdict verdict = u->find_rule(u->context, address, &rule);

		/* A word that is not a code address is the tenant's data, and must not be kept. */
		if (u->depth > first && (!can_be_code(address, &u->frames[u->depth - 1]) ||
					 (is_return_address && verdict == CODE_NONE)))
			return false;
		u->frames[u->depth++] =
			(struct frame){ address, in_kernel ? MODE_KERNEL : MODE_USER };

		is_guess = rule.kind == RULE_ABSENT;
		if (is_guess && has_frame_pointers && !u->registers.bp)
			rule.kind = RULE_OUTERMOST;
		else if (is_guess)
			rule = by_frame_pointer(&u->registers);
		has_frame_pointers = is_guess;

		if (follow_rule(u, rule)) {
			is_return_address = rule.kind == RULE_CALL;
			if (is_return_address && in_kernel != is_kernel_address(u->registers.ip))
				return false;
			/* A kernel thread's first registers are all zero. */
			if (in_kernel && !u->registers.ip)
				return true;
		} else if (in_kernel && leave_kernel(u)) {
			is_return_address = has_frame_pointers = false;
		} else {
			return rule.kind == RULE_OUTERMOST;
		}
	}
	return false;
}

uint64_t stack_entered_from(const uint8_t *page_end)
{
	const size_t size = INTERRUPT_FRAME_SIZE + FRED_PADDING;
	const struct cursor top = cursor_over(page_end - size, size);
	uint64_t last = cursor_uint_at(top, size - WORD, WORD);

	for (size_t frame = 0; frame <= FRED_PADDING; frame += FRED_PADDING) {
		uint64_t cs = cursor_uint_at(top, frame + INTERRUPT_CS, WORD);
		uint64_t sp = cursor_uint_at(top, frame + layouts[RULE_INTERRUPT].sp, WORD);

		if (cs <= UINT16_MAX && (cs & 3) == 3 && sp > UINT16_MAX && !is_kernel_address(sp))
			return sp;
	}
	return is_kernel_address(last) ? last : 0;
}
