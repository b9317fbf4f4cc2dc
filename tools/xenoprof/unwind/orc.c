// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/orc.h"

#include "symbols/elf_file.h"
#include "symbols/module_file.h"
#include "unwind/rules.h"

#define IP_SIZE 4
#define ENTRY_SIZE 6
#define SAMPLED_ENTRIES 4096

/*
 * ORC has no version that can be read from memory, so the format is inferred from the commonest
 * values.
 */
struct orc_format {
	bool has_five_types; /* Since 6.4. */
	uint8_t sp, previous_sp, sp_indirect, bp_indirect;
};

#define ORC_BP 4
static const struct orc_format first_numbers = {
	.sp = 5, .previous_sp = 1, .sp_indirect = 9, .bp_indirect = 8
};
static const struct orc_format later_numbers = {
	.sp = 3, .previous_sp = 8, .sp_indirect = 9, .bp_indirect = 10
};

struct entry {
	uint64_t address;
	int16_t sp_offset, bp_offset;
	uint8_t registers, flags;
};

static struct orc_format detect_format(const struct entry *entries, size_t count)
{
	size_t by_type[4] = {}, by_register[16] = {};
	struct orc_format format;

	for (size_t i = 0; i < count; i += count / SAMPLED_ENTRIES + 1) {
		by_register[entries[i].registers & 15]++;
		by_type[entries[i].flags & 3] += !!(entries[i].registers & 15);
	}
	format = by_register[later_numbers.sp] > by_register[first_numbers.sp] ? later_numbers :
										 first_numbers;
	format.has_five_types = by_type[2] > by_type[0];
	return format;
}

static enum rule_kind kind_of(const struct entry *entry, const struct orc_format *format)
{
	static const enum rule_kind kinds[8] = { RULE_UNUSABLE,	 RULE_OUTERMOST, RULE_CALL,
						 RULE_REGISTERS, RULE_INTERRUPT, RULE_UNUSABLE,
						 RULE_UNUSABLE,	 RULE_UNUSABLE };

	if (format->has_five_types)
		return kinds[entry->flags & 7];
	if (entry->registers & 15)
		return kinds[(entry->flags & 3) + 2];
	/* The end-of-stack flag is one bit higher in Linux 6.3. */
	return entry->flags & 0xc ? RULE_OUTERMOST : RULE_UNUSABLE;
}

static struct unwind_rule convert(const struct entry *entry, const struct orc_format *format)
{
	unsigned int sp = entry->registers & 15, bp = entry->registers >> 4;
	struct unwind_rule rule = { .kind = kind_of(entry, format) };

	if (rule.kind < RULE_CALL)
		return rule;

	if (sp == ORC_BP)
		rule.cfa_base = CFA_BP;
	else if (sp == format->sp_indirect)
		rule.cfa_base = CFA_AT_SP;
	else if (sp == format->bp_indirect)
		rule.cfa_base = CFA_AT_BP_OFFSET;
	else if (sp != format->sp)
		return (struct unwind_rule){ .kind = RULE_UNUSABLE };

	rule.cfa_offset = entry->sp_offset;
	rule.bp_offset = entry->bp_offset;
	rule.bp_place = bp == format->previous_sp ? BP_BY_CFA :
			bp == ORC_BP		  ? BP_BY_BP :
						    BP_UNCHANGED;
	return rule;
}

/* At one address, the entry that ends a section sorts first, so the next section's entry wins. */
static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address) ?:
		       (a->registers || a->flags) - (b->registers || b->flags);
}

/*
 * ORC has nothing for Linux's retpolines, which are hot.  Each takes 32 bytes,
 * and has one more word on the stack once it is past its own call.
 */
#define THUNK_SIZE 32
#define THUNK_CALL_SIZE 5

static bool add_thunk_rules(struct image *image, uint64_t start, uint64_t end)
{
	uint64_t address = start;

	for (; address < end; address += THUNK_SIZE) {
		const struct symbol *symbol = symtab_find(image->table, address - image->base);
		struct unwind_rule rule = { .offset = address - image->rules_base,
					    .kind = RULE_CALL,
					    .cfa_offset = 8 };

		if (!symbol || image->base + symbol->offset != address ||
		    !g_str_has_prefix(symtab_name(image->table, symbol), "__x86_indirect_thunk_"))
			break;
		rules_append(image->rules, rule);
		rule.offset += THUNK_CALL_SIZE;
		rule.cfa_offset += 8;
		rules_append(image->rules, rule);
	}
	return address != start;
}

static bool set_rules(struct image *image, GArray *array)
{
	const struct entry *entries = (const struct entry *)array->data;
	const struct orc_format format = detect_format(entries, array->len);

	if (!array->len)
		return false;
	for (size_t i = 1; i < array->len; i++) {
		if (compare_entries(&entries[i - 1], &entries[i]) > 0) {
			g_array_sort(array, compare_entries);
			break;
		}
	}

	g_clear_pointer(&image->rules, g_array_unref);
	image->rules = rules_create();
	image->rules_base = entries[0].address;
	for (size_t i = 0; i < array->len && entries[i].address - image->rules_base <= UINT32_MAX;
	     i++) {
		struct unwind_rule rule = convert(&entries[i], &format);

		rule.offset = entries[i].address - image->rules_base;
		if (rule.kind >= RULE_CALL || i + 1 == array->len ||
		    !add_thunk_rules(image, entries[i].address, entries[i + 1].address))
			rules_append(image->rules, rule);
	}
	return true;
}

static struct entry read_entry(struct cursor *table, uint64_t address)
{
	uint64_t bits = cursor_uint(table, ENTRY_SIZE);

	return (struct entry){ address, bits, bits >> 16, bits >> 32, bits >> 40 };
}

/* Each address is relative to its own place in the table. */
static bool set_rules_from_linked(struct image *image, struct cursor ips, uint64_t ips_at,
				  struct cursor table)
{
	size_t count = MIN(cursor_left(&ips) / IP_SIZE, MAX_RULES);
	g_autoptr(GArray) entries = g_array_sized_new(false, false, sizeof(struct entry), count);

	g_array_set_size(entries, count);
	for (size_t i = 0; i < count; i++)
		g_array_index(entries, struct entry, i) = read_entry(
			&table, ips_at + i * IP_SIZE + (int32_t)cursor_uint(&ips, IP_SIZE));
	return !table.failed && set_rules(image, entries);
}

bool orc_from_memory(struct image *image, struct guest_memory *memory)
{
	const struct orc_place *place = &image->orc;
	uint64_t count = place->count <= MAX_RULES ? place->count : 0;
	g_autoptr(GBytes) ips = guest_read_bytes(memory, place->ips, count * IP_SIZE, SIZE_MAX);
	g_autoptr(GBytes) table =
		ips ? guest_read_bytes(memory, place->entries, count * ENTRY_SIZE, SIZE_MAX) : NULL;

	return table && set_rules_from_linked(image, cursor_over_bytes(ips), place->ips,
					      cursor_over_bytes(table));
}

/* In a module's file, the addresses are still relocations. */
static bool set_rules_from_relocatable(struct image *image, Elf *elf, uint64_t bias,
				       struct cursor table)
{
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
	Elf_Data *relocations = elf_getdata(find_named_section(elf, ".rela.orc_unwind_ip"), NULL);
	Elf_Data *symbols = elf_getdata(find_named_section(elf, ".symtab"), NULL);
	g_autoptr(GArray) offsets = lay_out_module(elf);
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; i < MAX_RULES && gelf_getrela(relocations, i, &relocation); i++) {
		struct cursor at = cursor_at(table, relocation.r_offset / IP_SIZE * ENTRY_SIZE);
		struct entry entry;
		uint64_t offset;

		if (!gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol) ||
		    symbol.st_shndx >= offsets->len)
			return false;
		offset = g_array_index(offsets, uint64_t, symbol.st_shndx);
		entry = read_entry(&at, bias + offset + symbol.st_value + relocation.r_addend);
		if (offset != NOT_LOADED && !at.failed)
			g_array_append_val(entries, entry);
	}
	return set_rules(image, entries);
}

bool orc_from_file(struct image *image, const struct symbol_file *file, uint64_t bias)
{
	g_autoptr(Elf) elf = file->elf ? open_elf(file->elf, NULL) : NULL;
	Elf_Scn *ips = elf ? find_named_section(elf, ".orc_unwind_ip") : NULL;
	struct cursor table;
	GElf_Shdr header;

	if (!ips || !gelf_getshdr(ips, &header))
		return false;
	table = section_bytes(find_named_section(elf, ".orc_unwind"));
	if (file->kind == FILE_MODULE)
		return set_rules_from_relocatable(image, elf, bias, table);
	return set_rules_from_linked(image, section_bytes(ips), header.sh_addr + bias, table);
}
