// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/text.h"

#include <math.h>
#include <inttypes.h>
#include <unistd.h>

#include "util/cursor.h"

#define BYTE_ORDER_MARK 0xfeff

/* Not by iconv, which a static build would have to load from the system. */
static char *decode_utf16(const uint8_t *data, size_t size)
{
	g_autofree gunichar2 *units = g_memdup2(data, size);

	if (*units != BYTE_ORDER_MARK)
		swab(data, units, size);
	return g_utf16_to_utf8(units + 1, size / 2 - 1, NULL, NULL, NULL);
}

char *decode_text(const void *data, size_t size)
{
	struct cursor text = cursor_over(data, size);

	if (cursor_starts_with(text, "\xff\xfe", 2) || cursor_starts_with(text, "\xfe\xff", 2))
		return decode_utf16(data, size);
	if (cursor_starts_with(text, "\xef\xbb\xbf", 3))
		cursor_bytes(&text, 3);
	size = cursor_left(&text);
	return memchr(text.next, 0, size) ? NULL : g_strndup((const char *)text.next, size);
}

char *next_text_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	*rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
	*end = '\0';
	return line;
}

size_t plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

char *escape_for_terminal(const char *text)
{
	GString *out = g_string_new_len(text, plain_length(text));

	text += out->len;
	while (*text) {
		gunichar c = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(c) && g_unichar_isprint(c) && c != 0x2028 && c != 0x2029) {
			g_string_append_unichar(out, c);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(out, "\\x%02x", (uint8_t)*text++);
		}
	}
	return g_string_free(out, false);
}

char *escape_for_csv(const char *text)
{
	g_autofree char *safe = escape_for_terminal(text);
	GString *out = g_string_new(safe);

	if (*safe && strchr("=+-@", safe[strspn(safe, " ")] ?: ' '))
		g_string_prepend_c(out, '\'');
	if (strpbrk(safe, "\",;")) {
		g_string_replace(out, "\"", "\"\"", 0);
		g_string_prepend_c(out, '"');
		g_string_append_c(out, '"');
	}
	return g_string_free(out, false);
}

bool is_shell_word(const char *text)
{
	return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:@_")];
}

json_t *json_rounded(double value, double scale)
{
	return isfinite(value) ? json_real(round(value * scale) / scale) : json_null();
}

json_t *json_text(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_string_nocheck(valid) : json_null();
}

json_t *json_texts(const GPtrArray *texts)
{
	json_t *array = json_array();

	for (size_t i = 0; i < texts->len; i++)
		json_array_append_new(array, json_text(texts->pdata[i]));
	return array;
}

json_t *json_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

size_t span_width(const char *text, const char *end)
{
	size_t width = 0;

	for (; text < end; text = g_utf8_next_char(text)) {
		gunichar c = g_utf8_get_char(text);

		width += g_unichar_iswide(c) ? 2 : !g_unichar_iszerowidth(c);
	}
	return width;
}

size_t display_width(const char *text)
{
	size_t length = plain_length(text);

	return length + span_width(text + length, text + length + strlen(text + length));
}

const char *next_character(const char *text)
{
	if (text[0] == '\\' && text[1] == 'x' && g_ascii_isxdigit(text[2]) &&
	    g_ascii_isxdigit(text[3]))
		text += strlen("\\xNN");
	else
		text = g_utf8_next_char(text);
	while (*text & 0x80 && g_unichar_iszerowidth(g_utf8_get_char(text)))
		text = g_utf8_next_char(text);
	return text;
}

const char *skip_columns(const char *text, size_t width)
{
	while (*text) {
		const char *next = next_character(text);
		size_t taken = span_width(text, next);

		if (taken > width)
			break;
		width -= taken;
		text = next;
	}
	return text;
}

bool parse_hex(const char *text, uint64_t *value_ret)
{
	uint64_t value = 0;

	if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
		text += 2;
	if (!*text)
		return false;
	for (; *text; text++) {
		int digit = g_ascii_xdigit_value(*text);

		if (digit < 0 || value >> 60)
			return false;
		value = value << 4 | digit;
	}
	*value_ret = value;
	return true;
}

char *format_hex_bytes(const uint8_t *bytes, size_t size)
{
	GString *out = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(out, "%02x", bytes[i]);
	return g_string_free(out, false);
}

int find_name(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && !g_ascii_strcasecmp(names[i], name))
			return i;
	return -1;
}

char *format_grouped(uint64_t number)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" G_GUINT64_FORMAT, number);
	for (gssize at = text->len - 3; at > 0; at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, false);
}
