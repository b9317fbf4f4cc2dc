// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/packed_names.h"

#define NAMES_PER_MARKER 256
#define MIN_NAMES 4
#define MAX_NAMES (1 << 20)
#define MAX_NAME_LENGTH 1024
#define MAX_TOKEN_LENGTH 255
#define SHORT_TOKEN 16
#define MAX_EXPANDED_BYTES (64 << 20)

/* How far before the tokens the count may be, and how many names to try on the way. */
#define MAX_DISTANCE (32 << 20)
#define MAX_STEPS (8 << 20)

/* Xen aligns each table by ".align 8", which on Arm is a power of two. */
#define WIDE_ALIGNMENT 256

/* A character that occurs in names is its own token.  These digits do, but Xen may lack a 9. */
static const char digit_tokens[] = "0\0"
				   "1\0"
				   "2\0"
				   "3\0"
				   "4\0"
				   "5\0"
				   "6";

static uint64_t align_up(uint64_t offset, uint64_t alignment)
{
	return (offset + alignment - 1) & -alignment;
}

static bool check_index(struct packed_names *names, uint64_t index_at, uint64_t digits_at,
			uint64_t tokens_end)
{
	struct cursor index = cursor_at(names->image, index_at), tokens;
	uint64_t before_digits = cursor_uint_at(index, 2 * '0', 2);

	if (before_digits > digits_at)
		return false;
	names->tokens_at = digits_at - before_digits;
	names->index_end = index_at + 2 * NR_TOKENS;
	names->token_at[0] = 0;

	tokens = cursor_at(names->image, names->tokens_at);
	tokens = cursor_take(&tokens, tokens_end - names->tokens_at);
	for (int i = 0; i < NR_TOKENS; i++) {
		const char *token = cursor_string(&tokens);

		if (!token || cursor_uint(&index, 2) != names->token_at[i] ||
		    strlen(token) > MAX_TOKEN_LENGTH)
			return false;
		names->token_at[i + 1] = names->token_at[i] + strlen(token) + 1;
	}
	return !index.failed && !cursor_left(&tokens);
}

static bool check_tokens(struct packed_names *names, uint64_t digits_at)
{
	struct cursor rest = cursor_at(names->image, digits_at);
	uint64_t end;

	rest = cursor_take(&rest, MIN(cursor_left(&rest), 1 << 13));
	for (int i = '0'; i < NR_TOKENS; i++)
		cursor_string(&rest);
	end = rest.next - names->image.next;
	return !rest.failed && (check_index(names, align_up(end, 4), digits_at, end) ||
				check_index(names, align_up(end, 8), digits_at, end) ||
				check_index(names, align_up(end, WIDE_ALIGNMENT), digits_at, end));
}

bool find_tokens(struct packed_names *names, struct cursor image, uint64_t from)
{
	struct cursor rest = cursor_at(image, from);

	names->image = image;
	for (int tries = 0; tries < 1000 && cursor_seek(&rest, digit_tokens, sizeof(digit_tokens));
	     tries++) {
		if (check_tokens(names, rest.next - image.next))
			return true;
		cursor_bytes(&rest, 1);
	}
	return false;
}

static const char *token(const struct packed_names *names, uint8_t n)
{
	return (const char *)names->image.next + names->tokens_at + names->token_at[n];
}

static inline struct cursor take_name(const struct packed_names *names, struct cursor *c)
{
	uint64_t length = cursor_uint(c, 1);

	if (names->has_long_lengths && length & 0x80)
		length = (length & 0x7f) | cursor_uint(c, 1) << 7;
	return cursor_take(c, length);
}

/* What can lie between the names and the tokens. */
static const struct trailer {
	uint16_t alignment;
	uint8_t marker_size;
	uint8_t order_size; /* For each name; from Linux 6.2 and late 6.1. */
} trailers[] = {
	{ 8, 4, 3 }, { 4, 4, 3 }, { 8, 4, 0 }, { 4, 4, 0 },
	{ 8, 4, 4 }, { 4, 4, 4 }, { 8, 8, 0 }, { WIDE_ALIGNMENT, 4, 0 },
};

/* Each name must begin with a type letter, and every 256th name must begin at its marker. */
static bool walk_names(const struct packed_names *names, uint64_t markers_at,
		       struct trailer trailer, int64_t *steps_left)
{
	struct cursor markers = cursor_at(names->image, markers_at);
	struct cursor c = cursor_at(names->image, names->names_at);
	const uint8_t *start = c.next;

	c = cursor_take(&c, markers_at - names->names_at);
	for (uint32_t i = 0; i < names->count; i++) {
		struct cursor name;
		char type;

		if (i % NAMES_PER_MARKER == 0 &&
		    cursor_uint(&markers, trailer.marker_size) != (uint64_t)(c.next - start))
			return false;
		name = take_name(names, &c);
		type = *token(names, cursor_uint(&name, 1));
		if (name.failed || (!g_ascii_isalpha(type) && type != '?') || --*steps_left < 0)
			return false;
	}
	return cursor_left(&c) < trailer.alignment;
}

static bool check_names(struct packed_names *names, int64_t *steps_left)
{
	uint64_t markers = (names->count + NAMES_PER_MARKER - 1) / NAMES_PER_MARKER;

	for (const struct trailer *t = trailers; t < trailers + G_N_ELEMENTS(trailers); t++) {
		uint64_t size = align_up(markers * t->marker_size, t->alignment) +
				align_up((uint64_t)names->count * t->order_size, t->alignment);

		if ((t->alignment == WIDE_ALIGNMENT) !=
			    (names->names_at - names->count_at == WIDE_ALIGNMENT) ||
		    size > names->tokens_at - names->names_at ||
		    cursor_uint_at(names->image, names->tokens_at - size, 4))
			continue;
		for (int is_long = 1; is_long >= 0; is_long--) {
			names->has_long_lengths = is_long;
			if (walk_names(names, names->tokens_at - size, *t, steps_left))
				return true;
		}
	}
	return false;
}

bool find_names(struct packed_names *names)
{
	int64_t lowest = names->tokens_at > MAX_DISTANCE ? names->tokens_at - MAX_DISTANCE : 0;
	int64_t steps_left = MAX_STEPS;

	for (int64_t at = (names->tokens_at & ~3ULL) - 12; at >= lowest && steps_left > 0;
	     at -= 4) {
		names->count = cursor_uint_at(names->image, at, 4);
		if (names->count < MIN_NAMES || names->count > MAX_NAMES ||
		    names->count * 2 > names->tokens_at - at)
			continue;

		/* A name is never empty, so a zero here is padding, or the count's upper half. */
		names->count_at = at;
		names->names_at = at + (cursor_uint_at(names->image, at + 4, 4) ? 4 : 8);
		if (at % WIDE_ALIGNMENT == 0 && !cursor_uint_at(names->image, at + 4, 8))
			names->names_at = at + WIDE_ALIGNMENT;
		if (names->names_at <= names->tokens_at && check_names(names, &steps_left))
			return true;
	}
	return false;
}

struct symbol_list *expand_names(const struct packed_names *names, const uint64_t *addresses)
{
	g_autoptr(SymbolList) list = symbol_list_create();
	struct cursor c = cursor_at(names->image, names->names_at);
	char text[MAX_NAME_LENGTH + MAX_TOKEN_LENGTH + 1] = "";
	size_t total = 0;

	for (uint32_t i = 0; i < names->count; i++) {
		struct cursor name = take_name(names, &c);
		size_t length = 0;

		while (cursor_left(&name) && length < MAX_NAME_LENGTH) {
			uint8_t n = cursor_uint(&name, 1);
			size_t size = names->token_at[n + 1] - names->token_at[n];

			/*
			 * Copying a fixed size is far quicker, and is safe since the index follows
			 * the tokens.
			 */
			if (size <= SHORT_TOKEN)
				memcpy(text + length, token(names, n), SHORT_TOKEN);
			else
				memcpy(text + length, token(names, n), size);
			length += size - 1;
		}
		total += length;
		if (cursor_left(&name) || total > MAX_EXPANDED_BYTES)
			return NULL;
		if (length > 1)
			symbol_list_add(list,
					(struct listed_symbol){ .address = addresses[i],
								.name = text + 1,
								.type = text[0],
								.is_code = is_code_type(text[0]) });
	}
	return g_steal_pointer(&list);
}
