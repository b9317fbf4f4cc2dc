// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdw could do this, but it reruns a function's instructions for each row, and takes as much
 * memory as they tell it to.  A guest writes the instructions, so this makes one pass, with a fixed
 * state.
 */
#include "unwind/cfi.h"

#include <dwarf.h>

#define REGISTER_IP 16

#define MAX_CIE_BYTES 256
#define MAX_REMEMBERED 8

#define OPERATION_MASK 0xc0
#define OPERAND_MASK 0x3f

/* The byte that fills a missing part of the file. */
#define MISSING 0xff

struct row {
	struct unwind_rule rule; /* rule.kind describes only the return address. */
	bool has_cfa;
};

struct machine {
	uint64_t code_unit, data_unit;
	uint64_t address;
	struct row row, initial, remembered[MAX_REMEMBERED];
	size_t depth;
};

static uint64_t signed_varint(struct cursor *c)
{
	const uint8_t *start = c->next;
	uint64_t value = cursor_varint(c);
	size_t bits = 7 * (c->next - start);

	return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static bool fits_in_16_bits(uint64_t value)
{
	return value == (uint64_t)(int16_t)value;
}

static void set_cfa_register(struct row *row, uint64_t number)
{
	row->has_cfa = number < NR_GENERAL_REGISTERS;
	row->rule.cfa_base = number == REGISTER_SP ? CFA_SP :
			     number == REGISTER_BP ? CFA_BP :
						     CFA_REGISTER;
	row->rule.cfa_register =
		row->rule.cfa_base == CFA_REGISTER ? number % NR_GENERAL_REGISTERS : 0;
	row->rule.cfa_index = 0;
}

/* The register of a DW_OP_bregN, or else an invalid register number. */
static uint64_t read_based_register(struct cursor *c, uint64_t *offset_ret)
{
	uint64_t number = cursor_uint(c, 1) - DW_OP_breg0;

	*offset_ret = signed_varint(c);
	return number;
}

static bool take_operations(struct cursor *c, const uint8_t *operations, size_t size)
{
	return cursor_starts_with(*c, operations, size) && cursor_bytes(c, size);
}

#define take(c, ...)                                         \
	take_operations(c, (const uint8_t[]){ __VA_ARGS__ }, \
			sizeof((const uint8_t[]){ __VA_ARGS__ }))

/*
 * Linkers, compilers and OpenSSL's assembly use these forms:
 *   register + offset; the same, and then a test of the ip, in a PLT;
 *   *(register + offset [+ register * 8]) [+ constant]
 */
static void set_cfa_expression(struct row *row, struct cursor c)
{
	uint64_t offset, number = read_based_register(&c, &offset), index = 0, addend = 0;
	struct unwind_rule *rule = &row->rule;

	set_cfa_register(row, number);
	rule->cfa_offset = offset;
	if (!cursor_left(&c))
		return;
	if (number == REGISTER_SP && take(&c, DW_OP_breg16)) {
		rule->cfa_base = CFA_PLT;
		return;
	}

	if (!take(&c, DW_OP_deref)) {
		index = read_based_register(&c, &addend);
		row->has_cfa &= index && index < NR_GENERAL_REGISTERS && !addend &&
				take(&c, DW_OP_lit8, DW_OP_mul, DW_OP_plus, DW_OP_deref);
	}
	addend = take(&c, DW_OP_plus_uconst) ? cursor_varint(&c) : 0;
	row->has_cfa &=
		!c.failed && !cursor_left(&c) && fits_in_16_bits(offset) && fits_in_16_bits(addend);
	rule->cfa_base = CFA_IN_SLOT;
	rule->cfa_register = number % NR_GENERAL_REGISTERS;
	rule->cfa_index = index % NR_GENERAL_REGISTERS;
	rule->slot_offset = offset;
	rule->slot_addend = addend;
}

static void set_bp(struct row *row, enum bp_place place, uint64_t offset)
{
	row->rule.bp_place = place;
	row->rule.bp_offset = offset;
}

static void note_saved(struct row *row, uint64_t number, uint64_t offset)
{
	if (number == REGISTER_BP)
		set_bp(row, BP_BY_CFA, offset);
	else if (number == REGISTER_IP)
		row->rule.kind = offset == (uint64_t)-8 ? RULE_CALL : RULE_UNUSABLE;
}

/* The register is not on the stack.  @kind is what that means for the return address. */
static void note_unsaved(struct row *row, uint64_t number, enum rule_kind kind)
{
	if (number == REGISTER_BP)
		set_bp(row, BP_UNCHANGED, 0);
	else if (number == REGISTER_IP)
		row->rule.kind = kind;
}

static void note_expression(struct row *row, uint64_t number, struct cursor expression)
{
	uint64_t offset;

	note_unsaved(row, number, RULE_UNUSABLE);
	if (number == REGISTER_BP && read_based_register(&expression, &offset) == REGISTER_BP &&
	    !cursor_left(&expression))
		set_bp(row, BP_BY_BP, offset);
}

static void restore(struct machine *m, uint64_t number)
{
	note_unsaved(&m->row, number, m->initial.rule.kind);
}

static struct cursor take_block(struct cursor *c)
{
	return cursor_take(c, cursor_varint(c));
}

static bool execute_on_register(struct machine *m, unsigned int operation, struct cursor *c)
{
	uint64_t number = cursor_varint(c);
	struct row *row = &m->row;

	switch (operation) {
	case DW_CFA_offset_extended:
		note_saved(row, number, cursor_varint(c) * m->data_unit);
		break;
	case DW_CFA_offset_extended_sf:
		note_saved(row, number, signed_varint(c) * m->data_unit);
		break;
	case DW_CFA_restore_extended:
		restore(m, number);
		break;
	case DW_CFA_undefined:
		note_unsaved(row, number, RULE_OUTERMOST);
		break;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		cursor_varint(c);
		__attribute__((fallthrough));
	case DW_CFA_same_value:
		note_unsaved(row, number, RULE_UNUSABLE);
		break;
	case DW_CFA_expression:
		note_expression(row, number, take_block(c));
		break;
	case DW_CFA_val_expression:
		take_block(c);
		note_unsaved(row, number, RULE_UNUSABLE);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		row->rule.cfa_offset = operation == DW_CFA_def_cfa ?
					       cursor_varint(c) :
					       signed_varint(c) * m->data_unit;
		set_cfa_register(row, number);
		break;
	case DW_CFA_def_cfa_register:
		if (row->rule.cfa_base == CFA_IN_SLOT)
			row->rule.cfa_offset = row->rule.slot_addend;
		set_cfa_register(row, number);
		break;
	default:
		return operation == DW_CFA_GNU_args_size;
	}
	return true;
}

/* Returns false for an instruction that is unknown, or damaged. */
static bool execute(struct machine *m, struct cursor *c)
{
	unsigned int byte = cursor_uint(c, 1), operand = byte & OPERAND_MASK;

	switch (byte & OPERATION_MASK ?: byte) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc:
		m->address += operand * m->code_unit;
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		m->address += cursor_uint(c, 1 << (byte - DW_CFA_advance_loc1)) * m->code_unit;
		break;
	case DW_CFA_offset:
		note_saved(&m->row, operand, cursor_varint(c) * m->data_unit);
		break;
	case DW_CFA_restore:
		restore(m, operand);
		return byte != MISSING;
	case DW_CFA_remember_state:
		if (m->depth == MAX_REMEMBERED)
			return false;
		m->remembered[m->depth++] = m->row;
		break;
	case DW_CFA_restore_state:
		if (!m->depth)
			return false;
		m->row = m->remembered[--m->depth];
		break;
	case DW_CFA_def_cfa_offset:
		m->row.rule.cfa_offset = cursor_varint(c);
		break;
	case DW_CFA_def_cfa_offset_sf:
		m->row.rule.cfa_offset = signed_varint(c) * m->data_unit;
		break;
	case DW_CFA_def_cfa_expression:
		set_cfa_expression(&m->row, take_block(c));
		break;
	default:
		return execute_on_register(m, byte, c) && !c->failed;
	}
	return !c->failed;
}

/* Runs the CIE's instructions.  Returns its augmentation string, or NULL. */
static const char *begin(struct machine *m, struct cursor cie)
{
	const char *augmentation;

	if (cursor_left(&cie) > MAX_CIE_BYTES || !cursor_bytes(&cie, 1) ||
	    !(augmentation = cursor_string(&cie)))
		return NULL;
	m->code_unit = cursor_varint(&cie);
	m->data_unit = signed_varint(&cie);
	if (cursor_varint(&cie) != REGISTER_IP)
		return NULL;
	if (*augmentation == 'z')
		take_block(&cie);

	m->row.rule.kind = RULE_UNUSABLE;
	while (cursor_left(&cie))
		if (!execute(m, &cie))
			return NULL;
	m->initial = m->row;
	return augmentation;
}

static struct unwind_rule rule_of(const struct row *row)
{
	if (row->rule.kind == RULE_CALL && row->has_cfa)
		return row->rule;
	return (struct unwind_rule){ .kind = row->rule.kind == RULE_OUTERMOST ? RULE_OUTERMOST :
										RULE_UNUSABLE };
}

void add_program_rule(struct image *program, uint64_t address, struct unwind_rule rule)
{
	if (!program->rules) {
		program->rules = rules_create();
		program->rules_base = address;
	}
	if (address - program->rules_base > UINT32_MAX || program->rules->len >= MAX_PROGRAM_RULES)
		return;

	/*
	 * At the limit, end with an absent rule, since the last rule covers all the code after it.
	 */
	if (program->rules->len == MAX_PROGRAM_RULES - 1)
		rule = (struct unwind_rule){};
	rule.offset = address - program->rules_base;
	rules_append(program->rules, rule);
}

void add_fde_rules(struct image *program, const struct fde *fde)
{
	struct machine m = {};
	const char *augmentation = begin(&m, fde->cie);
	struct cursor body = fde->body;
	uint64_t from = m.address = fde->start;

	if (!augmentation)
		return;
	if (*augmentation == 'z')
		take_block(&body);
	if (strchr(augmentation, 'S')) {
		add_program_rule(program, from, (struct unwind_rule){ .kind = RULE_SIGNAL });
		return;
	}

	while (cursor_left(&body) && m.address - fde->start < fde->size) {
		if (!execute(&m, &body)) {
			add_program_rule(program, from,
					 (struct unwind_rule){ .kind = RULE_UNUSABLE });
			return;
		}
		if (m.address != from)
			add_program_rule(program, from, rule_of(&m.row));
		from = m.address;
	}
	if (from - fde->start < fde->size)
		add_program_rule(program, from, rule_of(&m.row));
}
