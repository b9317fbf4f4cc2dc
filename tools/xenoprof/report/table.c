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
	char *text;
	const char *style;
};

struct table {
	GArray *columns, *cells;
};

static void clear_cell(void *cell)
{
	g_free(((struct table_cell *)cell)->text);
}

struct table *table_create(void)
{
	struct table *table = g_new(struct table, 1);

	table->columns = g_array_new(false, false, sizeof(struct column));
	table->cells = g_array_new(false, false, sizeof(struct table_cell));
	g_array_set_clear_func(table->cells, clear_cell);
	return table;
}

void table_destroy(struct table *table)
{
	g_array_unref(table->columns);
	g_array_unref(table->cells);
	g_free(table);
}

static struct column *column_of(const struct table *table, size_t cell)
{
	return &g_array_index(table->columns, struct column, cell % table->columns->len);
}

void table_column(struct table *table, const char *title, enum align align)
{
	g_array_append_vals(table->columns, &(struct column){ .align = align }, 1);
	table_cell(table, "%s", title);
	table_style(table, STYLE_BOLD);
}

void table_cell(struct table *table, const char *format, ...)
{
	struct column *column = column_of(table, table->cells->len);
	struct table_cell cell = {};
	g_autofree char *text = NULL;
	size_t width;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);

	cell.text = escape_for_terminal(text);
	width = display_width(cell.text);
	if (width <= MAX_PADDED_WIDTH)
		column->width = MAX(column->width, width);
	g_array_append_val(table->cells, cell);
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
		size_t width = display_width(cell->text);
		int padding = column->width > width ? column->width - width : 0;
		bool is_last = (i + 1) % table->columns->len == 0;

		/* Blanks wait for some text, so that no line ends in them. */
		if (column->align == ALIGN_RIGHT)
			blanks += padding;
		if (*cell->text) {
			fprintf(out, "%*s", blanks, "");
			blanks = 0;
		}
		if (colour && cell->style)
			fprintf(out, "\033[%sm%s\033[0m", cell->style, cell->text);
		else
			fputs(cell->text, out);

		if (is_last)
			fputc('\n', out);
		blanks = is_last ? 0 : blanks + 2 + (column->align == ALIGN_LEFT ? padding : 0);
	}
}
