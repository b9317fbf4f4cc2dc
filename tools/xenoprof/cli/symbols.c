// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"
#include "symbols/demangle.h"
#include "symbols/kallsyms.h"
#include "symbols/lines.h"
#include "symbols/module_file.h"
#include "util/text.h"
#include "cli/progress_display.h"

static int show_info, show_lines, demangle_list, no_demangle;
static char **search_lists;

static const struct poptOption options[] = { { "info", 0, POPT_ARG_NONE, &show_info, 0,
					       "tell what the file is, and its build-id", NULL },
					     { "lines", 'l', POPT_ARG_NONE, &show_lines, 0,
					       "add the source line of each address", NULL },
					     { "demangle", 'C', POPT_ARG_NONE, &demangle_list, 0,
					       "demangle the names in the list", NULL },
					     { "no-demangle", 0, POPT_ARG_NONE, &no_demangle, 0,
					       "do not demangle the names of addresses", NULL },
					     { "symbol-path", 0, POPT_ARG_ARGV, &search_lists, 0,
					       "also look for debug files below these directories",
					       "DIR:..." },
					     IGNORED_SESSION_OPTIONS,
					     LAST_OPTIONS };

static void print_text(const char *before, const char *text, const char *after)
{
	g_autofree char *safe = escape_for_terminal(text);

	printf("%s%s%s", before, safe, after);
}

static void print_name(const char *name, bool readable)
{
	g_autofree char *demangled = readable ? demangle(name) : NULL;

	print_text(" ", demangled ?: name, "");
}

static void print_list(const struct symbol_file *file)
{
	for (size_t i = 0; i < file->list->symbols->len; i++) {
		const struct listed_symbol *symbol = symbol_list_at(file->list, i);

		printf("%0*" PRIx64 " %c", file->is_32bit ? 8 : 16, symbol->address,
		       g_ascii_isgraph(symbol->type) ? symbol->type : '?');
		print_name(symbol->name, demangle_list);
		if (symbol->module)
			print_text("\t[", symbol->module, "]");
		putchar('\n');
	}
}

static void print_info(const struct symbol_file *file)
{
	static const char *const kinds[] = { [FILE_OTHER] = "a kernel of some kind",
					     [FILE_LINUX] = "Linux",
					     [FILE_XEN] = "Xen",
					     [FILE_MODULE] = "a module",
					     [FILE_PROGRAM] = "a program" };
	g_autofree char *release = file->kind == FILE_LINUX && file->elf ?
					   find_release(cursor_over_bytes(file->elf)) :
					   NULL;

	print_text("File:     ", file->path, "\n");
	printf("Content:  %s, %s\n", kinds[file->kind], file->is_map ? "as a map" : "as ELF");
	if (file->arch)
		printf("Machine:  %s\n",
		       (file->is_big_endian ? file->arch->big_endian_name : NULL) ?:
										    file->arch->name);
	if (release)
		print_text("Release:  ", release, "\n");
	if (file->module)
		print_text("Module:   ", file->module, "\n");
	printf("Build-id: %s\n", file->build_id ?: "none");
	printf("Symbols:  %u\n", file->list->symbols->len);
	printf("Code:     %s\nDWARF:    %s\n", file->has_code ? "yes" : "no",
	       file->has_dwarf ? "yes" : "no");
}

static GPtrArray *images_of(const struct symbol_file *file)
{
	const struct placement how = { .force = true };
	GPtrArray *images = listed_modules(file, how);

	g_ptr_array_add(images, file->kind == FILE_MODULE ?
					place_module(file, 0, NULL, how, NULL) :
					place_file(file, &(struct kernel_facts){}, how, NULL));
	return images;
}

/* The table splits a function if another lies inside it, so ask the file where it begins. */
static uint64_t function_start(const struct symbol_file *file, struct location location)
{
	const char *name = symtab_name(location.image->table, location.symbol);
	uint64_t piece = location.image->base + location.symbol->offset;

	for (size_t i = 0; file->kind != FILE_MODULE && i < file->list->symbols->len; i++) {
		const struct listed_symbol *symbol = symbol_list_at(file->list, i);

		if (piece - symbol->address < symbol->size && !strcmp(symbol->name, name))
			return symbol->address;
	}
	return piece;
}

static void print_address(const struct symbol_file *file, const GPtrArray *images,
			  struct line_table *lines, const char *text)
{
	struct source_line line;
	struct location location;
	uint64_t address = 0;

	parse_hex(text, &address);
	location = locate(images, address, 0);
	fputs(text, stdout);
	if (location.symbol) {
		print_name(symtab_name(location.image->table, location.symbol), !no_demangle);
		printf("+0x%" PRIx64, address - function_start(file, location));
	} else {
		fputs(" ??", stdout);
	}

	if (lines && find_source_line(lines, address, &line)) {
		print_text(" ", line.place, "");
		if (line.inlined)
			print_text(" (inlined: ", line.inlined, ")");
		source_line_clear(&line);
	}
	putchar('\n');
}

static struct line_table *open_lines(struct finder *finder, const struct symbol_file *file,
				     GError **error)
{
	const struct wanted_file wanted = { NEED_DWARF, file->build_id,
					    .last_seen_at = file->path };
	const struct symbol_file *dwarf = finder_find(finder, &wanted, NULL);
	struct line_table *lines = dwarf ? line_table_open(finder, dwarf) : NULL;
	g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);

	if (lines)
		return lines;
	add_finder_warnings(reasons, finder);
	if (reasons->len)
		return fail_null(error, "%s", (const char *)reasons->pdata[0]);
	return fail_null(error, "%s has no DWARF; name the file from the -dbg package", file->path);
}

static bool print_addresses(struct finder *finder, const struct symbol_file *file,
			    char *const *addresses, GError **error)
{
	g_autoptr(GPtrArray) images = images_of(file);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct line_table *lines = NULL;

	if (show_lines && !(lines = open_lines(finder, file, error)))
		return false;
	for (; *addresses; addresses++)
		print_address(file, images, lines, *addresses);
	line_table_close(lines);
	add_finder_warnings(warnings, finder);
	print_warnings(warnings);
	return true;
}

bool command_symbols(const char **argv, GError **error)
{
	const struct syntax syntax = { options, "[OPTION...] FILE [ADDRESS...]", 1, SIZE_MAX };
	g_autoptr(Finder) finder = NULL;
	g_auto(GStrv) operands = NULL;
	const struct symbol_file *file;
	uint64_t address;

	start_progress_display(true);
	if (!parse_arguments(argv, syntax, &operands, error))
		return false;
	for (char **text = operands + 1; *text; text++)
		if (!parse_hex(*text, &address))
			return fail_usage(error, "\"%s\" is not an address; write it in hex",
					  *text);
	if (show_lines && !operands[1])
		return fail_usage(error, "--lines is for addresses; name some");

	if (!(finder = choose_search_path(search_lists, false, error)) ||
	    !(file = finder_open(finder, operands[0], error)))
		return false;
	if (show_info)
		print_info(file);
	if (operands[1])
		return print_addresses(finder, file, operands + 1, error);
	if (!show_info)
		print_list(file);
	return true;
}
