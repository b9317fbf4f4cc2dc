// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/table.h"

#include "util/text.h"

/* One long name must not push all other rows off the screen. */
#define MAX_PADDED_WIDTH 48

struct column {
	enum align align;
	size_t width;
};

struct table_cell {
	const char *text;
	const char *style;
};

struct table {
	GArray *columns, *cells;
	GStringChunk *texts;
};

struct table *table_create(void)
{
	struct table *table = g_new(struct table, 1);

	table->columns = g_array_new(false, false, sizeof(struct column));
	table->cells = g_array_new(false, false, sizeof(struct table_cell));
	table->texts = g_string_chunk_new(1 << 16);
	return table;
}

void table_destroy(struct table *table)
{
	g_array_unref(table->columns);
	g_array_unref(table->cells);
	g_string_chunk_free(table->texts);
	g_free(table);
}

static struct column *column_of(const struct table *table, size_t cell)
{
	return &g_array_index(table->columns, struct column, cell % table->columns->len);
}

void table_column(struct table *table, const char *title, enum align align)
{
	g_array_append_vals(table->columns, &(struct column){ .align = align }, 1);
	table_text(table, title);
	table_style(table, STYLE_BOLD);
}

static size_t width_of(const char *text)
{
	size_t length = plain_length(text);

	return length + display_width(text + length);
}

void table_text(struct table *table, const char *text)
{
	struct column *column = column_of(table, table->cells->len);
	g_autofree char *escaped = text[plain_length(text)] ? escape_for_terminal(text) : NULL;
	struct table_cell cell = {
		.text = *text ? g_string_chunk_insert(table->texts, escaped ?: text) : ""
	};
	size_t width = width_of(cell.text);

	if (width <= MAX_PADDED_WIDTH)
		column->width = MAX(column->width, width);
	g_array_append_val(table->cells, cell);
}

void table_cell(struct table *table, const char *format, ...)
{
	g_autofree char *long_text = NULL;
	char text[256];
	va_list args, again;

	va_start(args, format);
	va_copy(again, args);
	if (vsnprintf(text, sizeof(text), format, args) >= (int)sizeof(text))
		long_text = g_strdup_vprintf(format, again);
	va_end(again);
	va_end(args);
	table_text(table, long_text ?: text);
}

void table_style(struct table *table, const char *style)
{
	g_array_index(table->cells, struct table_cell, table->cells->len - 1).style = style;
}

void table_write(const struct table *table, FILE *out, bool colour)
{
	int blanks = 0;

	for (size_t i = 0; i < table->cells->len; i++) {
		const struct table_cell *cell = &g_array_index(table->cells, struct table_cell, i);
		const struct column *column = column_of(table, i);
		size_t width = width_of(cell->text);
		int padding = column->width > width ? column->width - width : 0;
		bool is_last = (i + 1) % table->columns->len == 0;

		/* Blanks wait for some text, so that no line ends in them. */
		if (column->align == ALIGN_RIGHT)
			blanks += padding;
		for (; *cell->text && blanks; blanks--)
			putc_unlocked(' ', out);
		if (colour && cell->style)
			fprintf(out, "\033[%sm%s\033[0m", cell->style, cell->text);
		else
			fputs_unlocked(cell->text, out);

		if (is_last)
			putc_unlocked('\n', out);
		blanks = is_last ? 0 : blanks + 2 + (column->align == ALIGN_LEFT ? padding : 0);
	}
}
