/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text in aligned columns.  Whatever goes into a cell is escaped. */
#ifndef XENOPROF_REPORT_TABLE_H
#define XENOPROF_REPORT_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#include "report/prose.h"

#define STYLE_BOLD "1"
#define STYLE_DIM "2"
#define STYLE_RED "31"
#define STYLE_GREEN "32"
#define STYLE_YELLOW "33"
#define STYLE_CYAN "36"

/* For a figure that the source cannot see. */
#define UNKNOWN_FIGURE "?"

/* Less than this does not show in two decimals. */
#define NEGLIGIBLE_CPUS 0.005

enum align { ALIGN_LEFT, ALIGN_RIGHT };

/* What becomes of a column's cells where the terminal is too narrow. */
enum overflow {
	OVERFLOW_KEEP, /* Never cut: for numbers.  The default for ALIGN_RIGHT. */
	OVERFLOW_SHORTEN, /* For names.  The default for ALIGN_LEFT. */
	OVERFLOW_WRAP, /* For text in the last column. */
};

struct table *table_create(void);
void table_destroy(struct table *table);
typedef struct table Table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_destroy)

/* All columns come first, and then the cells, row by row. */
void table_column(struct table *table, const char *title, enum align align);
void table_cell(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_text(struct table *table, const char *text);

/* Applies to the column that was added last. */
void table_overflow(struct table *table, enum overflow overflow);

/*
 * Marks the column that was added last as optional.  All optional columns are left out if that
 * keeps each row on one line.
 */
void table_optional(struct table *table);

/* Styles the cell that was added last.  NULL for no style. */
void table_style(struct table *table, const char *style);

/* If shortening names is not enough to fit @width, each row continues on a further line. */
void table_write_within(const struct table *table, FILE *out, bool colour, size_t width);

static inline void table_write(const struct table *table, FILE *out, bool colour)
{
	table_write_within(table, out, colour, text_width());
}

#endif
