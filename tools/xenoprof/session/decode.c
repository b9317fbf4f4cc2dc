// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/decode.h"

static void unref_table(void *table)
{
	symtab_unref(table);
}

void definitions_init(struct definitions *known)
{
	*known = (struct definitions){
		.tables = g_hash_table_new_full(NULL, NULL, NULL, unref_table),
		.images = g_hash_table_new(NULL, NULL),
	};
	g_hash_table_insert(known->tables, NULL, symtab_create());
}

void definitions_deinit(struct definitions *known)
{
	g_clear_pointer(&known->tables, g_hash_table_unref);
	g_clear_pointer(&known->images, g_hash_table_unref);
}

void decode_string(struct cursor *c, char **to)
{
	const char *text = cursor_string(c);

	g_free(*to);
	*to = text && *text ? g_strndup(text, strnlen(text, SYMBOL_NAME_MAX)) : NULL;
}

static void *decode_id(struct cursor *c)
{
	return GUINT_TO_POINTER(cursor_bounded(c, UINT32_MAX));
}

void decode_facts(struct cursor *c, struct kernel_facts *facts)
{
	decode_string(c, &facts->build_id);
	decode_string(c, &facts->release);
	decode_string(c, &facts->found_by);
	facts->text_start = cursor_varint(c);
	facts->text_end = cursor_varint(c);
	facts->syscall_entry = cursor_varint(c);
	facts->is_pv = cursor_varint(c);
}

struct symtab *decode_symbols(struct cursor *c)
{
	struct symtab *table = symtab_create();

	for (uint64_t left = cursor_varint(c); left && !c->failed; left--) {
		uint64_t offset = symtab_span(table) + cursor_varint(c);
		uint64_t size = cursor_varint(c);
		const char *name = cursor_string(c);

		if (!name || !symtab_append(table, offset, size, name))
			cursor_fail(c);
	}
	symtab_finish(table);
	return table;
}

void define_table(struct definitions *known, uint32_t id, struct symtab *table)
{
	if (g_hash_table_size(known->tables) < MAX_IMAGES)
		g_hash_table_insert(known->tables, GUINT_TO_POINTER(id), symtab_ref(table));
}

void decode_table(struct cursor *c, struct definitions *known)
{
	uint32_t id = cursor_bounded(c, UINT32_MAX);
	g_autoptr(Symtab) table = decode_symbols(c);

	known->table_bytes += symtab_bytes(table);
	if (!c->failed)
		define_table(known, id, table);
}

struct image *decode_image_id(struct cursor *c, const struct definitions *known)
{
	return g_hash_table_lookup(known->images, decode_id(c));
}

struct image *decode_image(struct cursor *c, struct definitions *known, uint32_t *domain_ret)
{
	void *id = decode_id(c);
	uint32_t domain = cursor_bounded(c, MAX_DOMAIN_KEY);
	struct symtab *table = g_hash_table_lookup(known->tables, decode_id(c));
	uint64_t kind = cursor_varint(c);
	const char *name = cursor_string(c);
	g_autoptr(Image) image = NULL;

	if (!table || !name || kind > IMAGE_PROGRAM)
		return NULL;
	image = image_create(kind, name, table, cursor_varint(c));
	image->start = cursor_varint(c);
	image->end = cursor_varint(c);
	image->from_ns = cursor_varint(c);
	image->until_ns = cursor_varint(c);
	decode_string(c, &image->file);
	decode_string(c, &image->found_by);
	decode_string(c, &image->build_id);
	image->verified = cursor_varint(c);
	image->slide = cursor_varint(c);
	decode_string(c, &image->slide_found_by);
	if (kind == IMAGE_PROGRAM)
		decode_string(c, &image->path);

	if (!id || g_hash_table_size(known->images) >= MAX_IMAGES ||
	    g_hash_table_contains(known->images, id))
		cursor_fail(c);
	if (c->failed)
		return NULL;
	image->id = GPOINTER_TO_UINT(id);
	g_hash_table_insert(known->images, id, image);
	*domain_ret = domain;
	return g_steal_pointer(&image);
}

static struct image *decode_program_id(struct cursor *c, const struct definitions *known)
{
	struct image *image = decode_image_id(c, known);

	return image && image->kind == IMAGE_PROGRAM ? image : NULL;
}

struct image *decode_program_symbols(struct cursor *c, const struct definitions *known)
{
	struct image *program = decode_program_id(c, known);
	struct symtab *table = g_hash_table_lookup(known->tables, decode_id(c));
	uint64_t base = cursor_varint(c);
	bool is_whole = cursor_varint(c);

	if (!program || !table || c->failed)
		return NULL;
	program_set_symbols(program, table, base, is_whole);
	return program;
}

bool decode_process_event(struct cursor *c, const struct definitions *known,
			  struct process_event *event)
{
	uint64_t change = cursor_varint(c);

	*event = (struct process_event){ .change = change };
	if (change >= NR_PROCESS_CHANGES)
		return false;
	event->pid = cursor_bounded(c, UNKNOWN_ID - 1);
	event->time_ns = cursor_bounded(c, INT64_MAX);
	if (change == PROCESS_MAPS) {
		event->mapping.start = cursor_varint(c);
		event->mapping.end = event->mapping.start + cursor_varint(c);
		event->mapping.bias = event->mapping.start - cursor_varint(c);
		event->mapping.program = decode_program_id(c, known);
	} else {
		const char *name = cursor_string(c);

		event->name = name && *name ? name : NULL;
		event->parent = cursor_bounded(c, UNKNOWN_ID - 1);
		event->container = cursor_left(c) ? cursor_string(c) : NULL;
	}
	return !c->failed;
}
