/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The writing side of what a cursor reads. */
#ifndef XENOPROF_UTIL_ENCODE_H
#define XENOPROF_UTIL_ENCODE_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define VARINT_MAX_BYTES 10

static inline uint8_t *encode_varint(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = value | 0x80;
	*to++ = value;
	return to;
}

static inline uint8_t *encode_delta(uint8_t *to, uint64_t difference)
{
	return encode_varint(to, (difference << 1) ^ -(difference >> 63));
}

static inline void put_varint(GByteArray *out, uint64_t value)
{
	uint8_t bytes[VARINT_MAX_BYTES];

	g_byte_array_append(out, bytes, encode_varint(bytes, value) - bytes);
}

static inline void put_uint(GByteArray *out, uint64_t value, size_t size)
{
	value = GUINT64_TO_LE(value);
	g_byte_array_append(out, (const uint8_t *)&value, size);
}

/* NULL is written as the empty string. */
static inline void put_string(GByteArray *out, const char *text)
{
	text = text ? text : "";
	g_byte_array_append(out, (const uint8_t *)text, strlen(text) + 1);
}

#endif
