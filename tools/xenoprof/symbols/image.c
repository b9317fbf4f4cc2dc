// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/image.h"

struct image *image_create(enum image_kind kind, const char *name, struct symtab *table,
			   uint64_t base)
{
	struct image *image = g_atomic_rc_box_new0(struct image);

	image->kind = kind;
	image->name = g_strndup(name, strnlen(name, SYMBOL_NAME_MAX));
	image->table = symtab_ref(table);
	image->base = image->start = base;
	image->end = base + symtab_span(table);
	image->until_ns = TIME_FOREVER;
	return image;
}

static void clear_image(void *data)
{
	struct image *image = data;

	g_free(image->name);
	symtab_unref(image->table);
	g_free(image->file);
	g_free(image->found_by);
	g_free(image->build_id);
	g_free(image->slide_found_by);
	g_free(image->path);
	g_clear_pointer(&image->rules, g_array_unref);
}

struct image *image_ref(struct image *image)
{
	return g_atomic_rc_box_acquire(image);
}

void image_unref(struct image *image)
{
	if (image)
		g_atomic_rc_box_release_full(image, clear_image);
}

struct image *program_create(const char *path)
{
	g_autoptr(Symtab) none = symtab_create();
	g_autofree char *name = g_path_get_basename(path);
	struct image *program = image_create(IMAGE_PROGRAM, name, none, 0);

	program->path = g_strdup(path);
	return program;
}

void program_set_symbols(struct image *program, struct symtab *table, uint64_t base, bool is_whole)
{
	symtab_ref(table);
	symtab_unref(program->table);
	program->table = table;
	program->base = program->start = base;
	program->end = base + symtab_span(table);
	program->has_all_symbols = is_whole;
}

static void destroy_element(void *image)
{
	image_unref(image);
}

GPtrArray *image_list_create(void)
{
	return g_ptr_array_new_with_free_func(destroy_element);
}

struct location locate(const GPtrArray *images, uint64_t address, uint64_t time_ns)
{
	struct location found = { .address = address };

	for (size_t i = 0; i < images->len; i++) {
		const struct image *image = images->pdata[i];
		const struct symbol *symbol;

		if (address < image->start || address >= image->end || time_ns < image->from_ns ||
		    (time_ns >= image->until_ns && image->until_ns != TIME_FOREVER))
			continue;

		/* Images that are known only by their symbols can lie in each other's gaps. */
		symbol = symtab_find(image->table, address - image->base);
		if (symbol && found.symbol &&
		    strcmp(symtab_name(image->table, symbol),
			   symtab_name(found.image->table, found.symbol)))
			return (struct location){ .address = address };
		if (!found.image || (symbol && !found.symbol))
			found = (struct location){ image, symbol, address, false };
	}
	return found;
}

const struct image *main_image(const GPtrArray *images)
{
	for (size_t i = images->len; i--;) {
		const struct image *image = images->pdata[i];

		if (image->kind == IMAGE_MAIN)
			return image;
	}
	return NULL;
}
