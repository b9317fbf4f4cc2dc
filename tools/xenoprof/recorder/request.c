// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/request.h"

#include "session/model.h"
#include "util/encode.h"
#include "xenoprof2.h"

#define MAX_WORDS 65536

/* Names and paths can have any bytes, which rules JSON out. */
#define FOR_EACH_FIELD(NUMBER, TEXT, LIST)              \
	TEXT(command);                                  \
	TEXT(source);                                   \
	NUMBER(flags, UINT32_MAX);                      \
	NUMBER(duration_ns, MAX_TIME_NS);               \
	NUMBER(rate, XENOPROF2_MAX_RATE);               \
	LIST(events);                                   \
	NUMBER(period, XENOPROF2_MAX_PERIOD);           \
	NUMBER(ring_bytes, UINT32_MAX);                 \
	NUMBER(stack_depth, MAX_STACK_DEPTH);           \
	NUMBER(stack_bytes, XENOPROF2_MAX_STACK_BYTES); \
	LIST(domains);                                  \
	LIST(active);                                   \
	LIST(inspected);                                \
	LIST(symbols.kernels);                          \
	LIST(symbols.sysroots);                         \
	LIST(symbols.search_path);                      \
	TEXT(symbols.xen);                              \
	NUMBER(symbols.force, 1);                       \
	NUMBER(symbols.no_guest_memory, 1)

static void put_text(GByteArray *out, const char *text)
{
	put_varint(out, !!text);
	if (text)
		put_string(out, text);
}

static void put_list(GByteArray *out, char **words)
{
	put_varint(out, words ? g_strv_length(words) + 1 : 0);
	for (; words && *words; words++)
		put_string(out, *words);
}

GBytes *encode_request(const struct request *request)
{
	GByteArray *out = g_byte_array_new();

#define PUT_NUMBER(field, max) put_varint(out, request->field)
#define PUT_TEXT(field) put_text(out, request->field)
#define PUT_LIST(field) put_list(out, request->field)
	FOR_EACH_FIELD(PUT_NUMBER, PUT_TEXT, PUT_LIST);
	return g_byte_array_free_to_bytes(out);
}

static char **take_list(struct cursor *c)
{
	size_t size = cursor_bounded(c, MAX_WORDS);
	char **words = g_new0(char *, size);

	for (size_t i = 0; i + 1 < size; i++)
		words[i] = g_strdup(cursor_string(c) ?: "");
	return words;
}

struct request *decode_request(struct cursor c)
{
	struct request *request = g_new0(struct request, 1);

#define TAKE_NUMBER(field, max) request->field = cursor_bounded(&c, max)
#define TAKE_TEXT(field) request->field = cursor_varint(&c) ? g_strdup(cursor_string(&c)) : NULL
#define TAKE_LIST(field) request->field = take_list(&c)
	FOR_EACH_FIELD(TAKE_NUMBER, TAKE_TEXT, TAKE_LIST);
	if (c.failed || !request->command || !request->source || !request->rate)
		g_clear_pointer(&request, request_free);
	return request;
}

void request_free(struct request *request)
{
#define FREE_NUMBER(field, max)
#define FREE_TEXT(field) g_free((char *)request->field)
#define FREE_LIST(field) g_strfreev(request->field)
	FOR_EACH_FIELD(FREE_NUMBER, FREE_TEXT, FREE_LIST);
	g_free(request);
}
