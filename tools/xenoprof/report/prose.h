/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines of words that fit the terminal. */
#ifndef XENOPROF_REPORT_PROSE_H
#define XENOPROF_REPORT_PROSE_H

#include <glib.h>
#include <stdio.h>

#define ANY_WIDTH SIZE_MAX

/* Of the terminal at standard output, where all text views end up; else ANY_WIDTH. */
size_t text_width(void);

/*
 * Writes escaped @text in @width columns, breaking it at blanks where it can.
 * The cursor is at column @start, and further lines begin at @indent.  It does not end the last.
 */
void write_wrapped(FILE *out, const char *text, size_t start, size_t indent, size_t width);

/*
 * One line, which it escapes, wraps and ends.  Only the start of @format may have newlines.
 * After a label such as "Source:   ", further lines begin under the text.
 */
void print_prose(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
