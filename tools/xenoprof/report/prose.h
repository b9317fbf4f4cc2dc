/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text that is wrapped to fit the terminal. */
#ifndef XENOPROF_REPORT_PROSE_H
#define XENOPROF_REPORT_PROSE_H

#include <glib.h>
#include <stdio.h>

#define ANY_WIDTH SIZE_MAX

/* The width of the terminal at standard output, where all text views go; or else ANY_WIDTH. */
size_t text_width(void);

/*
 * Writes @text, which is already escaped, in @width columns, breaking it at spaces where it can.
 * The cursor is at column @start, and further lines begin at @indent.  It writes no final newline.
 */
void write_wrapped(FILE *out, const char *text, size_t start, size_t indent, size_t width);

/*
 * Escapes and wraps one line, and adds a newline.  @format may have newlines only at its start.
 * After a label such as "Source:", further lines begin under the text.
 */
void print_prose(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
