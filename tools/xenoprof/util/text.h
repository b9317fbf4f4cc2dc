/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names come from guests and files.  These functions escape them for each kind of output. */
#ifndef XENOPROF_UTIL_TEXT_H
#define XENOPROF_UTIL_TEXT_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A text file's bytes as a new string, without the byte order mark, or NULL if they are
 * not text.  Bytes that are not UTF-8 stay, to be escaped where they are written.
 */
char *decode_text(const void *data, size_t size);

/* Cuts the next line off *@rest, in place.  It may end in LF, CRLF or CR.  NULL after the last. */
char *next_text_line(char **rest);

/* Control characters, invisible formatting and bad UTF-8 become \xNN. */
char *escape_for_terminal(const char *text);

/* A whole CSV field, escaped so that no spreadsheet takes it for a formula. */
char *escape_for_csv(const char *text);

/* Whether a shell reads @text literally, as one word. */
bool is_shell_word(const char *text);

/* Rounds to a multiple of 1 / @scale.  JSON null unless @value is finite. */
json_t *json_rounded(double value, double scale);

/* JSON null for NULL. */
json_t *json_text(const char *text);
json_t *json_texts(const GPtrArray *texts);
json_t *json_address(uint64_t address);

/* Takes @value. */
static inline void json_set(json_t *object, const char *name, json_t *value)
{
	json_object_set_new_nocheck(object, name, value);
}

/* The number of printable ASCII bytes at the start of @text. */
size_t plain_length(const char *text);

/* The columns that escaped text takes on a terminal. */
size_t display_width(const char *text);
size_t span_width(const char *text, const char *end);

/* Where escaped text can next be cut: after a \xNN, or a character with its accents. */
const char *next_character(const char *text);

/* The end of as many whole characters of escaped text as fit in @width columns. */
const char *skip_columns(const char *text, size_t width);

/* With or without 0x, in either case. */
bool parse_hex(const char *text, uint64_t *value_ret);

char *format_hex_bytes(const uint8_t *bytes, size_t size);

/* With commas between the thousands. */
char *format_grouped(uint64_t number);

/* The index of @name among @names, in any letter case, or -1. */
int find_name(const char *const *names, size_t count, const char *name);

#endif
