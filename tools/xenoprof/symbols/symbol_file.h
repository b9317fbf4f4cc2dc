/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file with symbols, in any supported form.  The form is detected by content. */
#ifndef XENOPROF_SYMBOLS_SYMBOL_FILE_H
#define XENOPROF_SYMBOLS_SYMBOL_FILE_H

#include "arch/architecture.h"
#include "symbols/symtab.h"

enum file_kind {
	FILE_OTHER, /* A unikernel, say. */
	FILE_LINUX,
	FILE_XEN,
	FILE_MODULE,
	FILE_PROGRAM, /* Or a library.  It needs a dynamic loader, so it is no kernel. */
};

struct symbol_file {
	/* For messages and archives.  For a file from a sysroot or a link, it is only a label. */
	char *path;
	/* The sysroot that it came from, or NULL.  Only the guest with that sysroot may use it. */
	char *sysroot;
	char *location; /* Its real path, in the sysroot if any; NULL if it is from an archive. */
	char *program; /* The path in the sysroot of the program that it was found for, or NULL. */

	enum file_kind kind;
	bool is_map; /* A text map, as opposed to an ELF image. */
	bool is_32bit;
	char *build_id; /* In hex, or NULL. */
	struct symbol_list *list; /* Sorted. */

	GBytes *elf; /* Unpacked; NULL for a map. */
	bool has_code, has_dwarf;
	bool is_stripped; /* It has at most the symbols which it exports. */
	char *module; /* The module's name, for FILE_MODULE. */

	struct symtab *table; /* Made when it is first needed. */
	uint64_t table_base;

	const struct architecture *arch; /* NULL for a map whose symbols do not tell. */
	bool is_big_endian;
};

struct symbol_file *symbol_file_open(const char *path, GError **error);

/*
 * For a file that the user did not name.  An ELF file may lack symbols, as it may have code or
 * DWARF.
 */
struct symbol_file *symbol_file_from_found(const char *path, GBytes *bytes);

/* An ELF file at @path below @root, or NULL.  @root is a sysroot, or else any directory. */
struct symbol_file *symbol_file_beneath(const char *root, const char *path, bool is_sysroot);

/* Like symbol_file_from_found(), for a path of this machine. */
struct symbol_file *symbol_file_open_found(const char *path);

/* Takes @list, for symbols that came from a running system. */
struct symbol_file *symbol_file_from_list(const char *description, struct symbol_list *list);

/* The functions of its main image, borrowed.  All domains that use the file share them. */
struct symtab *symbol_file_table(const struct symbol_file *file, uint64_t *base_ret);

struct symbol_file *symbol_file_ref(struct symbol_file *file);
void symbol_file_unref(struct symbol_file *file);
typedef struct symbol_file SymbolFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolFile, symbol_file_unref)

#endif
