// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import_code.h"

#include "symbols/perf_code.h"
#include "util/text.h"

struct held_event {
	struct process_event event;
	uint32_t domain;
	void *program; /* From program_key(). */
};

struct imported_code {
	struct stream *stream;
	GHashTable *programs; /* By domain and number. */
	GArray *events;
	GStringChunk *names;
};

static void destroy_program(void *program)
{
	image_unref(program);
}

struct imported_code *imported_code_create(struct stream *stream)
{
	struct imported_code *code = g_new(struct imported_code, 1);

	code->stream = stream;
	code->programs = g_hash_table_new_full(NULL, NULL, NULL, destroy_program);
	code->events = g_array_new(false, false, sizeof(struct held_event));
	code->names = g_string_chunk_new(1024);
	return code;
}

void imported_code_destroy(struct imported_code *code)
{
	g_hash_table_unref(code->programs);
	g_array_unref(code->events);
	g_string_chunk_free(code->names);
	g_free(code);
}

static struct symtab *read_symbols(const struct fields *line, uint64_t base)
{
	const json_t *symbols = field_array(line, "symbols", SYMBOL_LIST_MAX);
	struct symtab *table = symtab_create();

	for (size_t i = 0; i < json_array_size(symbols); i++) {
		const char *start, *name;
		uint64_t address;
		json_int_t size;

		if (json_unpack(json_array_get(symbols, i), "[sIs]", &start, &size, &name) ||
		    !parse_hex(start, &address) || address < base ||
		    !symtab_append(table, address - base, size, name))
			field_reject(line, "symbols",
				     "a list of [address, size, name] in rising order");
	}
	return table;
}

void import_image(struct imported_code *code, const struct domain *domain,
		  const struct fields *line)
{
	uint64_t start = field_address(line, "start");
	g_autoptr(Symtab) table = read_symbols(line, start);
	g_autoptr(Image) image = image_create(
		field_flag(line, "module") ? IMAGE_MODULE : IMAGE_MAIN, "", table, start);

	field_require(line, "name");
	field_require(line, "start");
	field_take_text(&image->name, line, "name");
	image->end = field_address(line, "end") ?: image->end;
	image->from_ns = field_number(line, "from_ns", INT64_MAX, 0);
	image->until_ns = field_number(line, "until_ns", INT64_MAX, TIME_FOREVER);
	field_take_text(&image->file, line, "file");
	field_take_text(&image->found_by, line, "found_by");
	field_take_text(&image->build_id, line, "build_id");
	image->verified = field_flag(line, "verified");
	image->slide = field_address(line, "slide");
	field_take_text(&image->slide_found_by, line, "slide_found_by");
	put_image(code->stream, domain->key, image);
}

static void *program_key(const struct domain *domain, const struct fields *line)
{
	return GSIZE_TO_POINTER((uint64_t)domain->key << 32 |
				field_number(line, "program", UINT32_MAX, 0));
}

void import_program(struct imported_code *code, const struct domain *domain,
		    const struct fields *line)
{
	struct image *program = program_create(field_text(line, "path") ?: "");
	g_autoptr(Symtab) table = read_symbols(line, 0);

	field_require(line, "program");
	field_require(line, "path");
	field_take_text(&program->name, line, "name");
	field_take_text(&program->file, line, "file");
	field_take_text(&program->found_by, line, "found_by");
	field_take_text(&program->build_id, line, "build_id");
	program->verified = field_flag(line, "verified");
	program->slide = field_address(line, "slide");
	if (field_flag(line, "by_offset"))
		mark_as_by_offset(program);
	program_set_symbols(program, table, 0, table->count && !field_flag(line, "stripped"));
	put_image(code->stream, domain->key, program);
	g_hash_table_insert(code->programs, program_key(domain, line), program);
}

void import_process_event(struct imported_code *code, const struct domain *domain,
			  const struct fields *line)
{
	const struct held_event held = {
		.event.change =
			field_choice(line, "change", process_change_names, NR_PROCESS_CHANGES),
		.event.pid = field_number(line, "pid", UNKNOWN_ID - 1, 0),
		.event.parent = field_number(line, "parent", UNKNOWN_ID - 1, 0),
		.event.time_ns = field_number(line, "time_ns", INT64_MAX, 0),
		.event.name = keep_process_name(code->names, field_text(line, "name")),
		.event.container = keep_process_name(code->names, field_text(line, "container")),
		.event.mapping.start = field_address(line, "start"),
		.event.mapping.end = field_address(line, "end"),
		.event.mapping.bias = field_address(line, "bias"),
		.domain = domain->key,
		.program = program_key(domain, line),
	};

	field_require(line, "pid");
	if (code->events->len == MAX_PROCESS_EVENTS)
		field_reject(line, "type", "\"process\" in at most 4 million lines");
	g_array_append_val(code->events, held);
}

static int compare_times(const void *left, const void *right)
{
	const struct held_event *a = left, *b = right;

	return (a->event.time_ns > b->event.time_ns) - (a->event.time_ns < b->event.time_ns);
}

void imported_code_finish(struct imported_code *code)
{
	g_array_sort(code->events, compare_times); /* The sort is stable. */
	for (size_t i = 0; i < code->events->len; i++) {
		struct held_event *held = &g_array_index(code->events, struct held_event, i);

		held->event.mapping.program = g_hash_table_lookup(code->programs, held->program);
		put_process_event(code->stream, held->domain, &held->event);
	}
}
