// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symbol_file.h"

#include "symbols/arm64_image.h"
#include "symbols/elf_file.h"
#include "symbols/elf_reader.h"
#include "symbols/map_file.h"
#include "symbols/naming.h"
#include "symbols/program_names.h"
#include "symbols/unpack.h"
#include "util/beneath.h"
#include "util/file.h"
#include "util/progress.h"

#define MAX_STREAM (256 << 20)

/* Mini-OS has a start_kernel too, but is linked lower than any Linux. */
#define LOWEST_LINUX 0x40000000

static const struct architecture *architecture_by_landmarks(const struct symbol_list *list)
{
	for (const struct architecture *const *arch = architectures; *arch; arch++)
		for (const char *const *name = (*arch)->landmarks; *name; name++)
			if (symbol_list_address(list, *name))
				return *arch;
	return NULL;
}

static bool is_xen(const struct symbol_file *file)
{
	const struct xen_layout *xen = &(file->arch ?: &x86_64_architecture)->xen_image;

	return is_in_window(xen->window, symbol_list_first_code(file->list)) ||
	       (xen->landmark && symbol_list_address(file->list, xen->landmark));
}

static void finish(struct symbol_file *file)
{
	symbol_list_sort(file->list);
	file->arch = file->arch ?: architecture_by_landmarks(file->list);

	/* Xen's own table can have the very layout of kallsyms, and so pass for Linux's. */
	if ((file->kind == FILE_OTHER || file->kind == FILE_LINUX) && is_xen(file))
		file->kind = FILE_XEN;
	else if (file->kind == FILE_OTHER &&
		 symbol_list_address(file->list, "start_kernel") >= LOWEST_LINUX)
		file->kind = FILE_LINUX;
	file->list->has_own_table = file->kind == FILE_LINUX || file->kind == FILE_XEN;
}

static bool read_any_form(struct symbol_file *file, GBytes *bytes, GError **error)
{
	g_autoptr(GBytes) content = NULL, kernel = NULL, elf = NULL;

	if (is_compressed(bytes) && !(bytes = content = decompress(bytes, error)))
		return false;
	if (is_bzimage(bytes) && !(bytes = kernel = unpack_bzimage(bytes, error)))
		return false;
	if (!kernel && is_zboot(bytes) && !(bytes = kernel = unpack_zboot(bytes, error)))
		return false;
	if (!is_elf(bytes) && is_arm64_image(bytes) &&
	    !(bytes = elf = elf_of_arm64_image(bytes, error)))
		return false;
	if (is_elf(bytes))
		return read_elf_symbols(file, bytes, error);
	return read_map_symbols(file, bytes, error);
}

static struct symbol_file *create_empty(const char *path)
{
	struct symbol_file *file = g_rc_box_new0(struct symbol_file);

	file->path = g_canonicalize_filename(path, NULL);
	file->list = symbol_list_create();
	return file;
}

struct symbol_file *symbol_file_from_found(const char *path, GBytes *bytes)
{
	g_autoptr(SymbolFile) file = create_empty(path);

	if (!read_any_form(file, bytes, NULL)) {
		if (!file->elf)
			return NULL;
		g_array_set_size(file->list->symbols, 0);
		file->is_stripped = true;
	}
	finish(file);
	return g_steal_pointer(&file);
}

/* Takes @file, which may be NULL. */
static struct symbol_file *located_at(struct symbol_file *file, const char *path)
{
	if (file && g_file_test(path, G_FILE_TEST_IS_REGULAR))
		file->location = realpath(path, NULL);
	return file;
}

struct symbol_file *symbol_file_open_found(const char *path)
{
	g_autoptr(GBytes) bytes =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? read_file(path, 1 << 16, NULL) : NULL;

	return bytes ? located_at(symbol_file_from_found(path, bytes), path) : NULL;
}

struct symbol_file *symbol_file_beneath(const char *root, const char *path, bool is_sysroot)
{
	g_autofree char *real = NULL;
	auto_fd int fd = open_beneath(root, path, &real);
	g_autoptr(GMappedFile) mapping = fd >= 0 ? g_mapped_file_new_from_fd(fd, true, NULL) : NULL;
	g_autoptr(GBytes) bytes = mapping ? g_mapped_file_get_bytes(mapping) : NULL;
	struct symbol_file *file =
		bytes && is_elf(bytes) ? symbol_file_from_found(real, bytes) : NULL;

	if (!file)
		return NULL;

	/*
	 * The path is only a label, or an archive would later open it without confining it to
	 * @root.
	 */
	g_free(file->path);
	file->path = g_strdup_printf("%s in %s", real, root);
	file->sysroot = is_sysroot ? g_strdup(root) : NULL;
	file->location = g_build_filename(is_sysroot ? "" : root, real, NULL);
	return file;
}

static bool fits_a_table(const struct symbol_list *list, GError **error)
{
	size_t functions = 0, bytes = 0;

	for (size_t i = 0; i < list->symbols->len; i++) {
		const struct listed_symbol *symbol = symbol_list_at(list, i);

		functions += symbol->is_code;
		bytes += symbol->is_code ? strnlen(symbol->name, SYMBOL_NAME_MAX) + 1 : 0;
	}
	return (functions <= MAX_FUNCTIONS && bytes <= MAX_NAME_BYTES) ||
	       fail(error,
		    "it has more than %d functions, or %d MiB of their names; give a map of those that matter",
		    MAX_FUNCTIONS, MAX_NAME_BYTES >> 20);
}

static struct symbol_file *symbol_file_from_bytes(const char *path, GBytes *bytes, GError **error)
{
	g_autoptr(SymbolFile) file = create_empty(path);

	if (!read_any_form(file, bytes, error) || !fits_a_table(file->list, error)) {
		g_prefix_error(error, "%s: ", path);
		return NULL;
	}
	finish(file);
	return g_steal_pointer(&file);
}

struct symbol_file *symbol_file_open(const char *path, GError **error)
{
	STEP("loading symbols", 0);
	g_autoptr(GBytes) bytes = read_file(path, MAX_STREAM, error);

	return bytes ? located_at(symbol_file_from_bytes(path, bytes, error), path) : NULL;
}

struct symbol_file *symbol_file_from_list(const char *description, struct symbol_list *list)
{
	struct symbol_file *file = g_rc_box_new0(struct symbol_file);

	file->path = g_strdup(description);
	file->is_map = true;
	file->list = list;
	finish(file);
	return file;
}

struct symtab *symbol_file_table(const struct symbol_file *file, uint64_t *base_ret)
{
	struct symbol_file *memo = (struct symbol_file *)file;
	bool is_program =
		file->kind == FILE_PROGRAM || (file->kind == FILE_OTHER && file->is_stripped);
	g_autoptr(Elf) elf =
		!file->table && is_program && file->elf ? open_elf(file->elf, NULL) : NULL;

	if (elf)
		memo->table = program_table(file->list, elf, file->program ?: file->path,
					    &memo->table_base);
	else if (!file->table)
		memo->table = symtab_from_list(file->list, 0, file->list->symbols->len, NULL,
					       &memo->table_base);
	*base_ret = file->table_base;
	return file->table;
}

static void clear_file(void *data)
{
	struct symbol_file *file = data;

	symtab_unref(file->table);
	g_free(file->path);
	g_free(file->sysroot);
	g_free(file->location);
	g_free(file->program);
	g_free(file->build_id);
	g_free(file->module);
	g_bytes_unref(file->elf);
	symbol_list_destroy(file->list);
}

struct symbol_file *symbol_file_ref(struct symbol_file *file)
{
	return g_rc_box_acquire(file);
}

void symbol_file_unref(struct symbol_file *file)
{
	if (file)
		g_rc_box_release_full(file, clear_file);
}
