// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/prose.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "util/text.h"

/* A serial console has no size until someone sets one. */
#define USUAL_WIDTH 80

/* The widest figure, 2^64, has 20 digits, and a table may indent it twice. */
#define MIN_WIDTH 24

#define MAX_LABEL 10
#define PLAIN_INDENT 2

size_t text_width(void)
{
	const char *wanted = g_getenv("COLUMNS");
	struct winsize size;
	guint64 columns;

	if (!isatty(STDOUT_FILENO))
		return ANY_WIDTH;
	if (!wanted || !g_ascii_string_to_unsigned(wanted, 10, 1, UINT16_MAX, &columns, NULL))
		columns = !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col :
										    USUAL_WIDTH;
	return MAX(columns, MIN_WIDTH);
}

void write_wrapped(FILE *out, const char *text, size_t start, size_t indent, size_t width)
{
	for (const char *end; *(end = skip_columns(text, width - start)); start = indent) {
		const char *first_word = text + strspn(text, " "), *cut = end;

		while (cut > first_word && *cut != ' ')
			cut--;
		/* A word that is longer than the line is broken, after at least one character. */
		if (cut <= first_word)
			cut = MAX(end, next_character(text));
		end = cut + strspn(cut, " ");
		while (cut > text && cut[-1] == ' ')
			cut--;
		fwrite(text, 1, cut - text, out);
		text = end;
		if (*text)
			fprintf(out, "\n%*s", (int)indent, "");
	}
	fputs(text, out);
}

static size_t hanging_indent(const char *text, size_t width)
{
	size_t label = strcspn(text, " "), blanks = strspn(text + label, " ");
	bool has_label = blanks > 1 || (label && text[label - 1] == ':');

	return has_label && label + blanks <= MIN(MAX_LABEL, width - MIN_WIDTH) ? label + blanks :
										  PLAIN_INDENT;
}

void print_prose(FILE *out, const char *format, ...)
{
	size_t width = text_width(), newlines = strspn(format, "\n");
	g_autofree char *text = NULL, *safe = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = escape_for_terminal(text + newlines);
	fwrite(text, 1, newlines, out);
	write_wrapped(out, safe, 0, hanging_indent(safe, width), width);
	fputc('\n', out);
}
