/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols as a file lists them, including data, aliases and markers. */
#ifndef XENOPROF_SYMBOLS_SYMBOL_LIST_H
#define XENOPROF_SYMBOLS_SYMBOL_LIST_H

#include "util/cursor.h"
#include "util/error.h"

#define SYMBOL_LIST_MAX (4 << 20)
#define SYMBOL_NAME_MAX 4096

/* The limits for one table, so that it fits in a chunk of a session. */
#define MAX_FUNCTIONS (1 << 20)
#define MAX_NAME_BYTES (48 << 20)

#define PLT_SUFFIX "@plt"

struct listed_symbol {
	uint64_t address;
	uint64_t size; /* 0 if unknown. */
	uint64_t limit; /* The end of its section, or 0 if unknown. */
	const char *name;
	const char *module; /* NULL in the main image.  Equal names are one pointer. */
	char type; /* As nm has it. */
	bool is_code;
	bool is_label; /* ELF gives it no type.  A map does not tell. */
	bool is_no_address; /* A constant, or an offset in thread-local or debugging data. */
};

struct symbol_list {
	GArray *symbols;
	GStringChunk *strings;
	bool has_modules;

	/*
	 * Linux and Xen carry a table without sizes, in which a label inside a function names the
	 * code after it.  Their ELF files and maps are read by the same rule, so that all give the
	 * same names.
	 */
	bool has_own_table;

	/*
	 * A guest wrote the file, and parts may be missing: damaged symbols are skipped, and the
	 * rest limited.
	 */
	bool is_suspect;
	size_t name_bytes;

	GHashTable *addresses; /* A cache for symbol_list_address(). */
};

struct symbol_list *symbol_list_create(void);
void symbol_list_destroy(struct symbol_list *list);
typedef struct symbol_list SymbolList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolList, symbol_list_destroy)

/* The name at @offset in a string table, or NULL if there is no valid one. */
const char *symbol_name_at(struct cursor strings, uint64_t offset);

/* Copies the strings.  Returns false when the list is full. */
bool symbol_list_add(struct symbol_list *list, struct listed_symbol symbol);

/* By address, then by name.  The functions below need that order. */
void symbol_list_sort(struct symbol_list *list);

static inline const struct listed_symbol *symbol_list_at(const struct symbol_list *list, size_t i)
{
	return &g_array_index(list->symbols, struct listed_symbol, i);
}

/*
 * The address of a symbol of the main image, or 0.  The result is cached, so the list must be
 * complete.
 */
uint64_t symbol_list_address(const struct symbol_list *list, const char *name);

/* Where the main image's code starts, or 0 if it has none. */
uint64_t symbol_list_first_code(const struct symbol_list *list);

bool symbol_list_has_code(const struct symbol_list *list);

static inline bool is_code_type(char type)
{
	return type == 't' || type == 'T' || type == 'w' || type == 'W' || type == 'i';
}

#endif
