// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/table.h"

#include "report/shorten.h"
#include "util/text.h"

/* One long name must not push all other rows off the screen. */
#define MAX_PADDED_WIDTH 48

/* Narrower names would tell nothing. */
#define MIN_NAME_WIDTH 8

/* So that an indented figure of 20 digits is not broken. */
#define MIN_WRAP_WIDTH 22

#define GAP 2

struct column {
	enum align align;
	enum overflow overflow;
	bool is_optional;
	size_t padded_width; /* The widest cell that is within MAX_PADDED_WIDTH. */
	size_t title_width, cell_width;
};

/* Where a column is written. */
struct place {
	size_t width;
	bool begins_line; /* The column begins a continuation line. */
	bool is_left_out;
};

struct table_cell {
	const char *text;
	const char *style;
	size_t width;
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
	const struct column column = { .align = align,
				       .overflow = align == ALIGN_LEFT ? OVERFLOW_SHORTEN :
									 OVERFLOW_KEEP };

	g_array_append_vals(table->columns, &column, 1);
	table_text(table, title);
	table_style(table, STYLE_BOLD);
}

void table_overflow(struct table *table, enum overflow overflow)
{
	column_of(table, table->columns->len - 1)->overflow = overflow;
}

void table_optional(struct table *table)
{
	column_of(table, table->columns->len - 1)->is_optional = true;
}

void table_text(struct table *table, const char *text)
{
	struct column *column = column_of(table, table->cells->len);
	size_t plain = plain_length(text);
	g_autofree char *escaped = text[plain] ? escape_for_terminal(text) : NULL;
	struct table_cell cell = {
		.text = *text ? g_string_chunk_insert(table->texts, escaped ?: text) : ""
	};
	size_t width = cell.width = escaped ? display_width(escaped) : plain;

	if (width <= MAX_PADDED_WIDTH)
		column->padded_width = MAX(column->padded_width, width);
	if (table->cells->len < table->columns->len)
		column->title_width = width;
	else
		column->cell_width = MAX(column->cell_width, width);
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

/*
 * The last column is at most @cap wide, if it can be that narrow.  The others get half as much,
 * since the last column has the row's subject, most often a function.
 */
static size_t capped_width(const struct table *table, size_t i, size_t cap)
{
	const struct column *column = column_of(table, i);
	size_t width = MAX(cap, 2 * MIN_NAME_WIDTH) / (i + 1 < table->columns->len ? 2 : 1);

	if (column->overflow != OVERFLOW_SHORTEN)
		width = MAX(width, column->overflow == OVERFLOW_WRAP ? MIN_WRAP_WIDTH :
								       column->cell_width);
	return MIN(width, MAX(column->title_width, column->cell_width));
}

/* The width of a line with the columns from @first up to @end.  A continuation line is indented. */
static size_t line_width(const struct table *table, const struct place *places, size_t first,
			 size_t end, size_t cap)
{
	size_t width = 0;

	for (size_t i = first; i < end; i++)
		if (!places[i].is_left_out)
			width += (i ? GAP : 0) + capped_width(table, i, cap);
	return width;
}

static void leave_out_optional(const struct table *table, struct place *places, size_t width)
{
	size_t count = table->columns->len;

	if (line_width(table, places, 0, count, 0) <= width)
		return;
	for (size_t i = 0; i < count; i++)
		places[i].is_left_out = column_of(table, i)->is_optional;
	if (line_width(table, places, 0, count, 0) > width)
		memset(places, 0, count * sizeof(*places));
}

/* Each line takes as many columns as can fit, and then its widest columns are narrowed. */
static void place_columns(const struct table *table, struct place *places, size_t width)
{
	leave_out_optional(table, places, width);
	for (size_t first = 0, end = 1; first < table->columns->len; first = end++) {
		size_t cap = 0;

		while (end < table->columns->len &&
		       line_width(table, places, first, end + 1, 0) <= width)
			end++;
		while (cap < 2 * width && line_width(table, places, first, end, cap + 1) <= width)
			cap++;
		for (size_t i = first; i < end; i++)
			places[i].width = capped_width(table, i, cap);
		places[first].begins_line = first;
	}
}

struct row_writer {
	FILE *out;
	bool colour, may_cut;
	size_t at; /* The column of the terminal at which the next cell begins. */
	/* Spaces and newlines are held back until text follows, so that no line ends in spaces. */
	size_t blanks;
	bool needs_newline, has_text;
};

static void write_cell(struct row_writer *writer, const struct table_cell *cell,
		       const struct column *column, struct place place)
{
	size_t width = cell->width, padding;
	bool is_too_wide = writer->may_cut && width > place.width;
	bool is_styled = writer->colour && cell->style && *cell->text;
	g_autofree char *shorter = is_too_wide && column->overflow != OVERFLOW_WRAP ?
					   shorten_name(cell->text, place.width) :
					   NULL;

	if (place.begins_line) {
		writer->needs_newline = writer->has_text;
		writer->at = writer->blanks = GAP;
	}
	padding = place.width - MIN(place.width, shorter ? display_width(shorter) : width);
	if (column->align == ALIGN_RIGHT)
		writer->blanks += padding;
	if (*cell->text) {
		if (writer->needs_newline)
			putc_unlocked('\n', writer->out);
		for (; writer->blanks; writer->blanks--)
			putc_unlocked(' ', writer->out);
		writer->needs_newline = false;
		writer->has_text = true;
	}

	if (is_styled)
		fprintf(writer->out, "\033[%sm", cell->style);
	if (is_too_wide && !shorter)
		write_wrapped(writer->out, cell->text, writer->at, writer->at + GAP,
			      writer->at + place.width);
	else
		fputs_unlocked(shorter ?: cell->text, writer->out);
	if (is_styled)
		fputs("\033[0m", writer->out);
	writer->at += place.width + GAP;
	writer->blanks += GAP + (column->align == ALIGN_LEFT ? padding : 0);
}

void table_write_within(const struct table *table, FILE *out, bool colour, size_t width)
{
	size_t count = table->columns->len;
	g_autofree struct place *places = g_new0(struct place, count);

	if (width != ANY_WIDTH)
		place_columns(table, places, width);
	else
		for (size_t i = 0; i < count; i++)
			places[i].width = column_of(table, i)->padded_width;

	for (size_t row = 0; row < table->cells->len; row += count) {
		struct row_writer writer = { .out = out,
					     .colour = colour,
					     .may_cut = width != ANY_WIDTH };

		for (size_t i = 0; i < count; i++)
			if (!places[i].is_left_out)
				write_cell(&writer,
					   &g_array_index(table->cells, struct table_cell, row + i),
					   &g_array_index(table->columns, struct column, i),
					   places[i]);
		putc_unlocked('\n', out);
	}
}
