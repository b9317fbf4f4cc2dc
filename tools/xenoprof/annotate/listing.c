// SPDX-License-Identifier: GPL-2.0-or-later
/* One function's instructions and lines, from the files of its image. */
#include "annotate/annotation.h"
#include "annotate/code.h"
#include "symbols/module_file.h"

struct listing {
	struct annotation *annotation;
	struct annotated *function;
	const struct kernel_facts *facts;
	const struct code *code; /* code and lines are each NULL if no file has them. */
	struct line_table *lines;
	uint64_t lines_address; /* The function's address in the file with the DWARF. */
};

static struct finder *finder_of(const struct listing *listing)
{
	return listing->annotation->account->options->symbols->finder;
}

static const struct symbol_file *find_file(const struct listing *listing, enum need need)
{
	const struct wanted_file wanted =
		image_file(listing->function->image, listing->facts, need);

	return finder_find(finder_of(listing), &wanted, NULL);
}

static void open_files(struct listing *listing)
{
	struct annotation *annotation = listing->annotation;
	struct annotated *function = listing->function;
	const struct image *image = function->image;
	uint64_t start = image->base + function->symbol->offset;
	const struct symbol_file *file = find_file(listing, NEED_DWARF);

	if (file) {
		if (!g_hash_table_contains(annotation->line_tables, file))
			g_hash_table_insert(annotation->line_tables, (void *)file,
					    line_table_open(finder_of(listing), file));
		listing->lines = g_hash_table_lookup(annotation->line_tables, file);
		function->dwarf_file = listing->lines ? file : NULL;
		function->bias = image_bias(image, file, listing->facts);
		listing->lines_address = start - function->bias;
	}

	file = annotation->options->with_code ? find_file(listing, NEED_CODE) : NULL;
	if (file) {
		if (!g_hash_table_contains(annotation->codes, file))
			g_hash_table_insert(annotation->codes, (void *)file, code_open(file));
		listing->code = g_hash_table_lookup(annotation->codes, file);
		function->code_file = file;
		function->bias = image_bias(image, file, listing->facts);
	}
	function->address = start - function->bias;
}

static struct line line_of(const struct listing *listing, uint32_t offset)
{
	const struct annotated *function = listing->function;
	struct source_place place;

	if (!listing->lines ||
	    !find_source_place(listing->lines, listing->lines_address + offset, &place) ||
	    place.number <= 0)
		return (struct line){};
	return (struct line){ .file = find_source(listing->annotation->sources, &place,
						  function->dwarf_file, function->image->sysroot),
			      .number = place.number };
}

static const char *keep_text(const struct listing *listing, const char *text)
{
	return text ? g_string_chunk_insert_const(listing->annotation->strings, text) : NULL;
}

static const char *name_with_offset(const struct listing *listing, const char *name,
				    uint64_t offset)
{
	bool is_before = (int64_t)offset < 0;
	g_autofree char *text = g_strdup_printf("%s%c0x%" PRIx64, name, is_before ? '-' : '+',
						is_before ? -offset : offset);

	return keep_text(listing, offset ? text : name);
}

/* @address is as the file has it.  NULL if it is in no function. */
static const char *name_address(const struct listing *listing, uint64_t address)
{
	const struct image *image = listing->function->image;
	uint64_t offset = address + listing->function->bias - image->base;
	const struct location location = { .image = image,
					   .symbol = symtab_find(image->table, offset) };

	if (!location.symbol)
		return NULL;
	return name_with_offset(listing,
				function_name(listing->annotation->account->set.names, location),
				offset - location.symbol->offset);
}

/* In a module's file, an operand that the loader fills in is zero and tells nothing. */
static const char *follow_reference(const struct listing *listing,
				    const struct reference *reference, uint64_t end,
				    struct decoded *decoded)
{
	uint64_t offset =
		reference->addend + (reference->counts_from_end ? end - reference->place : 0);
	char *operand = decoded->is_branch ? strrchr(decoded->text, ' ') : NULL;

	decoded->has_target = reference->base != NOT_LOADED;
	decoded->target = reference->base + offset;
	if (operand)
		operand[operand[-1] == ',' ? -1 : 0] = '\0';
	return (decoded->has_target ? name_address(listing, decoded->target) : NULL) ?:
		       name_with_offset(listing, reference->name, offset);
}

static void disassemble(const struct listing *listing, struct cursor bytes, size_t size)
{
	struct annotated *function = listing->function;
	g_autoptr(Decoder) decoder =
		decoder_create(function->code_file, listing->annotation->options->syntax);
	g_autofree bool *is_target = g_new0(bool, size);
	struct decoded decoded;

	for (size_t offset = 0; offset < size; offset += decoded.size) {
		struct instruction instruction = { .offset = offset };
		uint64_t address = function->address + offset;
		const struct reference *reference;

		decode_instruction(decoder, bytes, address, &decoded);
		reference = find_reference(listing->code, address, decoded.size);
		if (reference)
			instruction.target = follow_reference(listing, reference,
							      address + decoded.size, &decoded);
		else if (decoded.has_target)
			instruction.target = name_address(listing, decoded.target);
		if (decoded.is_branch && decoded.has_target &&
		    decoded.target - function->address < size)
			is_target[decoded.target - function->address] = true;

		instruction.size = decoded.size;
		instruction.bytes = cursor_bytes(&bytes, decoded.size);
		instruction.text = keep_text(listing, decoded.text);
		g_array_append_val(function->instructions, instruction);
	}
	for (size_t i = 0; i < function->instructions->len; i++)
		instruction_at(function, i)->is_jumped_to =
			is_target[instruction_at(function, i)->offset];
}

/* Without the code, each sampled address stands for an instruction. */
static void list_instructions(const struct listing *listing)
{
	struct annotated *function = listing->function;
	struct hit **hits = (struct hit **)function->hits->pdata;
	struct cursor bytes =
		listing->code ? code_at(listing->code, function->address) : cursor_over(NULL, 0);
	size_t size = MIN(MIN(function->symbol->size, MAX_FUNCTION_BYTES), cursor_left(&bytes));

	if (hits[function->hits->len - 1]->offset < size) {
		disassemble(listing, bytes, size);
		return;
	}
	for (size_t i = 0; i < function->hits->len; i++)
		g_array_append_vals(function->instructions,
				    &(struct instruction){ .offset = hits[i]->offset, .size = 1 },
				    1);
}

static const char *inlined_at(const struct listing *listing, uint32_t offset)
{
	struct source_line line;
	const char *chain;

	if (!listing->lines ||
	    !find_source_line(listing->lines, listing->lines_address + offset, &line))
		return NULL;
	chain = keep_text(listing, line.inlined);
	source_line_clear(&line);
	return chain;
}

static void count_instructions(const struct listing *listing)
{
	struct annotated *function = listing->function;
	size_t next = 0;

	for (size_t i = 0; i < function->instructions->len; i++) {
		struct instruction *instruction = instruction_at(function, i);

		instruction->line = line_of(listing, instruction->offset);
		for (; next < function->hits->len; next++) {
			const struct hit *hit = function->hits->pdata[next];

			if (hit->offset - instruction->offset >= instruction->size)
				break;
			add_amounts(listing->annotation, &instruction->line.amounts, hit->amounts);
			for (size_t k = 0; k < listing->annotation->account->columns.count; k++)
				if (hit->offset != instruction->offset)
					instruction->inside += hit->amounts[k].samples;
		}
		if (instruction->line.amounts && listing->annotation->options->with_code)
			instruction->inlined = inlined_at(listing, instruction->offset);
	}
}

static int compare_lines(const void *left, const void *right, void *own_file)
{
	const struct line *a = left, *b = right;

	if (!a->file || !b->file)
		return !a->file - !b->file;
	return (b->file == own_file) - (a->file == own_file) ?:
		       strcmp(a->file->path, b->file->path)  ?:
							       a->number - b->number;
}

static void count_lines(const struct listing *listing)
{
	struct annotated *function = listing->function;
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct line));
	struct line *last = NULL;

	for (size_t i = 0; i < function->instructions->len; i++)
		if (instruction_at(function, i)->line.amounts)
			g_array_append_val(all, instruction_at(function, i)->line);
	g_array_sort_with_data(all, compare_lines, (void *)function->first_line.file);

	for (size_t i = 0; i < all->len; i++) {
		const struct line *line = &g_array_index(all, struct line, i);

		if (!last || !is_same_line(last, line)) {
			g_array_append_vals(function->lines,
					    &(struct line){ line->file, line->number, NULL }, 1);
			last = line_at(function, function->lines->len - 1);
		}
		add_amounts(listing->annotation, &last->amounts, line->amounts);
	}
}

void list_function(struct annotation *annotation, struct annotated *function)
{
	const struct domain *owner =
		function->domain ?: session_hypervisor(annotation->account->session);
	struct listing listing = { .annotation = annotation,
				   .function = function,
				   .facts = &owner->facts };

	function->instructions = g_array_new(false, false, sizeof(struct instruction));
	function->lines = g_array_new(false, false, sizeof(struct line));
	open_files(&listing);
	function->first_line = line_of(&listing, 0);
	list_instructions(&listing);
	count_instructions(&listing);
	count_lines(&listing);
}
