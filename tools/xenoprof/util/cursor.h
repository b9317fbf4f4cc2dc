/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All untrusted bytes are read through a cursor.  A read past the end gives
 * zeros and marks the cursor as failed for good, so a parser checks once, after
 * it has read a whole structure.  Integers are little-endian.
 */
#ifndef XENOPROF_UTIL_CURSOR_H
#define XENOPROF_UTIL_CURSOR_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *next, *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	static const uint8_t nothing[1];

	if (!data)
		return (struct cursor){ .next = nothing, .end = nothing };
	return (struct cursor){ .next = data, .end = (const uint8_t *)data + size };
}

static inline struct cursor cursor_over_bytes(GBytes *bytes)
{
	return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static inline size_t cursor_left(const struct cursor *c)
{
	return c->end - c->next;
}

static inline void cursor_fail(struct cursor *c)
{
	c->next = c->end;
	c->failed = true;
}

/* The next @size bytes, or NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *c, uint64_t size)
{
	if (c->failed || size > cursor_left(c)) {
		cursor_fail(c);
		return NULL;
	}
	c->next += size;
	return c->next - size;
}

/* A new cursor, @offset bytes further on. */
static inline struct cursor cursor_at(struct cursor c, uint64_t offset)
{
	cursor_bytes(&c, offset);
	return c;
}

/* Split off the next @size bytes. */
static inline struct cursor cursor_take(struct cursor *c, uint64_t size)
{
	const uint8_t *start = cursor_bytes(c, size);
	struct cursor part = cursor_over(start, start ? size : 0);

	part.failed = !start;
	return part;
}

static inline bool cursor_starts_with(struct cursor c, const void *pattern, size_t size)
{
	return size <= cursor_left(&c) && !memcmp(c.next, pattern, size);
}

/* Move on to where @pattern next begins, if it does. */
static inline bool cursor_seek(struct cursor *c, const void *pattern, size_t size)
{
	const uint8_t *found = memmem(c->next, cursor_left(c), pattern, size);

	if (found)
		c->next = found;
	return found;
}

/* An integer of up to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
	const uint8_t *bytes = cursor_bytes(c, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return GUINT64_FROM_LE(value);
}

static inline uint64_t cursor_uint_at(struct cursor c, uint64_t offset, size_t size)
{
	c = cursor_at(c, offset);
	return cursor_uint(&c, size);
}

static inline uint64_t cursor_varint(struct cursor *c)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && c->next < c->end; shift += 7) {
		uint8_t byte = *c->next++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(c);
	return 0;
}

/* Like cursor_varint(), but without a branch on the length, which cannot be predicted. */
static inline uint64_t cursor_long_varint(struct cursor *c)
{
	uint64_t word, ends;

	if (cursor_left(c) < sizeof(word))
		return cursor_varint(c);
	memcpy(&word, c->next, sizeof(word));
	word = GUINT64_FROM_LE(word);
	if (!(ends = ~word & 0x8080808080808080))
		return cursor_varint(c);

	c->next += __builtin_ctzll(ends) / 8 + 1;
	word &= ends ^ (ends - 1);
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

/* A varint that fails the cursor when it is above @max. */
static inline uint64_t cursor_bounded(struct cursor *c, uint64_t max)
{
	uint64_t value = cursor_long_varint(c);

	if (value <= max)
		return value;
	cursor_fail(c);
	return 0;
}

/* A zigzag-coded difference, to be added modulo 2^64. */
static inline uint64_t cursor_delta(struct cursor *c)
{
	uint64_t value = cursor_long_varint(c);

	return (value >> 1) ^ -(value & 1);
}

/* A string that ends with a NUL, or NULL. */
static inline const char *cursor_string(struct cursor *c)
{
	const uint8_t *nul = memchr(c->next, 0, cursor_left(c));

	return (const char *)cursor_bytes(c, nul ? (size_t)(nul - c->next) + 1 : SIZE_MAX);
}

#endif
