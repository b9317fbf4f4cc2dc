// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/map_file.h"

#include "util/text.h"

#define MAX_MAP_BYTES (256 << 20)
#define BLANKS " \t"

/* Shorter runs of hex digits can be words of a title. */
#define MIN_ADDRESS_DIGITS 8

#define NOT_SYMBOLS \
	"no symbols found; name a vmlinux, vmlinuz, System.map or copy of /proc/kallsyms"

#define TOO_MANY "it has more than %d symbols; name a kernel's file"

static char *next_word(char **line)
{
	char *word = *line + strspn(*line, BLANKS);
	char *end = word + strcspn(word, BLANKS);

	*line = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static bool looks_like_address(const char *word)
{
	return strspn(word, "0123456789abcdefABCDEF") >= MIN_ADDRESS_DIGITS ||
	       !g_ascii_strncasecmp(word, "0x", 2);
}

/* What follows the address.  Demangled names have blanks in them. */
static bool parse_symbol(char *line, struct listed_symbol *symbol)
{
	char *type = next_word(&line), *name, *last;

	if (strlen(type) > 1 && parse_hex(type, &symbol->size))
		type = next_word(&line);
	name = g_strstrip(line);
	if (strlen(type) != 1 || !*name)
		return false;

	last = strrchr(name, '[');
	if (last && last > name && strchr(BLANKS, last[-1]) && !strpbrk(last, BLANKS) &&
	    g_str_has_suffix(last, "]")) {
		last[strlen(last) - 1] = '\0';
		*last = '\0';
		symbol->module = last + 1;
	}
	name[strcspn(name, "\t")] = '\0';

	symbol->name = g_strchomp(name);
	symbol->type = *type;
	symbol->is_code = is_code_type(*type);
	symbol->is_no_address = strchr("aAnN", *type);
	return true;
}

/* Counting lines is far quicker than parsing them. */
static bool has_too_many_lines(const char *text)
{
	size_t count = 0;

	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		count += end - text > MIN_ADDRESS_DIGITS;
	return count > SYMBOL_LIST_MAX;
}

bool read_map_symbols(struct symbol_file *file, GBytes *bytes, GError **error)
{
	g_autofree char *text = NULL;
	bool has_code = false, has_address = false;
	size_t number = 0;

	if (g_bytes_get_size(bytes) > MAX_MAP_BYTES)
		return fail(error,
			    "at over %d MiB it is too large for a symbol map; name a kernel's file",
			    MAX_MAP_BYTES >> 20);
	text = decode_text(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	if (!text)
		return fail(error, NOT_SYMBOLS);
	if (has_too_many_lines(text))
		return fail(error, TOO_MANY, SYMBOL_LIST_MAX);

	file->is_map = true;
	for (char *rest = text, *line; (line = next_text_line(&rest));) {
		char *address = next_word(&line);
		struct listed_symbol symbol = {};
		bool is_symbol;

		number++;
		if (!looks_like_address(address))
			continue;
		is_symbol = parse_hex(address, &symbol.address) && parse_symbol(line, &symbol);
		if (!is_symbol && !file->list->symbols->len)
			continue; /* A title, which begins with a date. */

		/* Skipping the line would give its code the name of the previous symbol. */
		if (!is_symbol)
			return fail(
				error,
				"line %zu is not \"ADDRESS TYPE NAME\"; fix it, or copy the file again",
				number);
		if (g_str_has_prefix(symbol.name, "The real System.map"))
			return fail(
				error,
				"this is Debian's stub of a System.map; name the kernel's vmlinuz, or the map in its -dbg package");
		if (!symbol_list_add(file->list, symbol))
			return fail(error, TOO_MANY, SYMBOL_LIST_MAX);
		if (symbol.is_code) {
			has_code = true;
			has_address |= symbol.address != 0;
			file->is_32bit = strlen(address) == 8;
		}
	}

	if (!has_code)
		return fail(error, NOT_SYMBOLS);
	if (!has_address)
		return fail(
			error,
			"every address is zero, as kernel.kptr_restrict hid them; read it as root with that sysctl at 0 or 1, or name the kernel's vmlinuz");
	return true;
}
