// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/program_rules.h"

#include "symbols/go_table.h"
#include "unwind/cfi.h"

/* Many functions can share one list of sizes, so the file's size does not bound the work. */
#define MAX_GO_STEPS (8 * MAX_PROGRAM_RULES)

static void add_go_rules(struct image *program, const struct go_function *function, size_t *steps)
{
	struct cursor sizes = function->frame_sizes;
	uint64_t address = function->start;
	uint32_t size = -1;

	if (function->is_outermost || function->switches_stacks) {
		add_program_rule(program, address,
				 (struct unwind_rule){ .kind = function->is_outermost ?
								       RULE_OUTERMOST :
								       RULE_UNUSABLE });
		address = function->end;
	}
	while (address < function->end && ++*steps < MAX_GO_STEPS) {
		uint64_t change = cursor_delta(&sizes), length = cursor_bounded(&sizes, INT32_MAX);

		if (!change || !length)
			break;
		size += change;
		add_program_rule(program, address,
				 (struct unwind_rule){ .kind = RULE_CALL, .cfa_offset = size + 8 });
		address += length;
	}
	add_program_rule(program, MIN(address, function->end), (struct unwind_rule){});
}

/* Returns the index of the first FDE that was not added. */
static size_t add_fdes_below(struct image *program, const GArray *fdes, size_t i, uint64_t address)
{
	for (; i < fdes->len && fde_at(fdes, i)->start < address; i++) {
		const struct fde *fde = fde_at(fdes, i);

		add_fde_rules(program, fde);
		add_program_rule(program, fde->start + fde->size, (struct unwind_rule){});
	}
	return i;
}

bool read_program_rules(struct image *program, Elf *elf)
{
	const struct go_table table = open_go_table(elf);
	g_autoptr(GArray) fdes = NULL;
	struct go_function function;
	size_t next = 0, steps = 0;
	GElf_Ehdr header;

	/* Only x86-64 is unwound by rules; arm64 has frame records. */
	if (gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &header) ||
	    header.e_machine != EM_X86_64)
		return false;
	fdes = list_fdes(elf);
	for (uint64_t i = 0; i < table.nr_functions; i++) {
		if (!get_go_function(&table, i, &function))
			continue;
		next = add_fdes_below(program, fdes, next, function.start);
		add_go_rules(program, &function, &steps);
	}
	add_fdes_below(program, fdes, next, UINT64_MAX);
	return program->rules;
}
