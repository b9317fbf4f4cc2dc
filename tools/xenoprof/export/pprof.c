// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/pprof.h"

#include <zlib.h>

#include "util/encode.h"
#include "util/text.h"

#define BUFFER_SIZE (64 << 10)
#define GZIP_WINDOW (16 + MAX_WBITS)
#define GZIP_MEMORY 8
#define NS_PER_SECOND 1000000000ULL

/* The numbers of the fields, in the messages of pprof's protocol buffer. */
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME };

/* A message's fields may come in any order, so each part is written when it is first needed. */
struct pprof {
	FILE *out;
	const struct account *account;
	z_stream gzip;
	GByteArray *profile, *message, *inner;
	struct dictionary *strings, *mappings; /* Their numbers. */
	bool *is_written; /* By function. */
	uint64_t tick_ns; /* What a sample stands for, or 0 if it is not a time. */
};

static void put_number(GByteArray *to, unsigned int field, uint64_t value)
{
	put_varint(to, field << 3 | WIRE_VARINT);
	put_varint(to, value);
}

static void put_bytes(GByteArray *to, unsigned int field, const void *data, size_t size)
{
	put_varint(to, field << 3 | WIRE_BYTES);
	put_varint(to, size);
	g_byte_array_append(to, data, size);
}

/* It empties @part. */
static void put_part(GByteArray *to, unsigned int field, GByteArray *part)
{
	put_bytes(to, field, part->data, part->len);
	g_byte_array_set_size(part, 0);
}

static void compress_profile(struct pprof *p, int flush)
{
	uint8_t packed[BUFFER_SIZE];

	p->gzip.next_in = p->profile->data;
	p->gzip.avail_in = p->profile->len;
	do {
		p->gzip.next_out = packed;
		p->gzip.avail_out = sizeof(packed);
		deflate(&p->gzip, flush);
		fwrite(packed, 1, sizeof(packed) - p->gzip.avail_out, p->out);
	} while (!p->gzip.avail_out);
	g_byte_array_set_size(p->profile, 0);
}

/* Escaped, since pprof prints them as they are, and they must be UTF-8. */
static uint32_t string_index(struct pprof *p, const char *text)
{
	uint32_t *number = dictionary_get(p->strings, text, strlen(text));

	if (!*number) {
		g_autofree char *safe = escape_for_terminal(text);

		*number = p->strings->values->len;
		put_bytes(p->profile, PROFILE_STRING, safe, strlen(safe));
	}
	return *number - 1;
}

static void put_type(struct pprof *p, unsigned int field, const char *name, const char *unit)
{
	put_number(p->message, TYPE_NAME, string_index(p, name));
	put_number(p->message, TYPE_UNIT, string_index(p, unit));
	put_part(p->profile, field, p->message);
}

static void put_header(struct pprof *p)
{
	const struct account *account = p->account;
	const struct session *session = account->session;

	string_index(p, "");
	put_type(p, PROFILE_SAMPLE_TYPE, "samples", "count");
	for (size_t i = 0; shows_events(account) && i < account->columns.count; i++)
		put_type(p, PROFILE_SAMPLE_TYPE, event_name(session, account->columns.events[i]),
			 "count");
	if (p->tick_ns) {
		put_type(p, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
		put_type(p, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
		put_number(p->profile, PROFILE_PERIOD, p->tick_ns);
	} else {
		put_type(p, PROFILE_PERIOD_TYPE, "samples", "count");
		put_number(p->profile, PROFILE_PERIOD, 1);
	}
	put_number(p->profile, PROFILE_DEFAULT_TYPE, string_index(p, "samples"));
	put_number(p->profile, PROFILE_TIME, session->info.started * NS_PER_SECOND);
	put_number(p->profile, PROFILE_DURATION, session->elapsed_ns);
}

static uint32_t mapping_id(struct pprof *p, const struct function *function)
{
	const struct image *image = function->location.image;
	const uintptr_t key[] = { (uintptr_t)image, function->mode };
	uint32_t *id = dictionary_get(p->mappings, key, sizeof(key));

	if (*id)
		return *id;
	*id = p->mappings->values->len;
	put_number(p->message, MAPPING_ID, *id);
	put_number(p->message, MAPPING_FILE, string_index(p, function->image));
	if (image) {
		put_number(p->message, MAPPING_START, image->start);
		put_number(p->message, MAPPING_LIMIT, image->end);
		put_number(p->message, MAPPING_BUILD_ID, string_index(p, image->build_id ?: ""));
	}
	/* Or pprof would look for symbols on the machine that it runs on. */
	put_number(p->message, MAPPING_HAS_FUNCTIONS, true);
	put_part(p->profile, PROFILE_MAPPING, p->message);
	return *id;
}

/* Each function has one location, with the same id. */
static void put_function(struct pprof *p, const struct function *function)
{
	const struct location *location = &function->location;
	const char *mangled =
		location->symbol ? symtab_name(location->image->table, location->symbol) : NULL;
	uint32_t id = function->id + 1, mapping = mapping_id(p, function);

	put_number(p->message, FUNCTION_ID, id);
	put_number(p->message, FUNCTION_NAME, string_index(p, function->name));
	/* Where the two are equal, pprof rewrites the name. */
	if (mangled && strcmp(mangled, function->name))
		put_number(p->message, FUNCTION_SYSTEM_NAME, string_index(p, mangled));
	put_part(p->profile, PROFILE_FUNCTION, p->message);

	put_number(p->message, LOCATION_ID, id);
	put_number(p->message, LOCATION_MAPPING, mapping);
	if (location->symbol)
		put_number(p->message, LOCATION_ADDRESS,
			   location->image->base + location->symbol->offset);
	put_number(p->inner, LINE_FUNCTION, id);
	put_part(p->message, LOCATION_LINE, p->inner);
	put_part(p->profile, PROFILE_LOCATION, p->message);
	p->is_written[function->id] = true;
}

static void put_label(struct pprof *p, const char *key, const char *text)
{
	if (!text)
		return;
	put_number(p->inner, LABEL_KEY, string_index(p, key));
	put_number(p->inner, LABEL_TEXT, string_index(p, text));
	put_part(p->message, SAMPLE_LABEL, p->inner);
}

static void put_labels(struct pprof *p, const struct bucket_key *key)
{
	const struct session *session = p->account->session;
	char vcpu[sizeof("4294967295")];

	/* As text, since pprof drops a label whose number is 0. */
	snprintf(vcpu, sizeof(vcpu), "%" PRIu32, key->vcpu);
	put_label(p, "domain", session_domain(session, key->domain)->name);
	put_label(p, "vcpu", key->vcpu == UNKNOWN_ID ? NULL : vcpu);
	put_label(p, "mode", mode_names[key->mode]);
	put_label(p, "process", key->process);
	put_label(p, "host", session->info.host);
	if (shows_events(p->account))
		put_label(p, "event", event_name(session, key->event));
}

static void put_stack(struct pprof *p, const struct stack *stack)
{
	const struct event_columns *columns = &p->account->columns;

	for (size_t i = 0; i < stack->depth; i++)
		if (!p->is_written[stack->frames[i]])
			put_function(p, stack_function(p->account->stacks, stack, i));

	for (size_t i = 0; i < stack->depth; i++)
		put_varint(p->inner, stack->frames[i] + 1);
	put_part(p->message, SAMPLE_LOCATIONS, p->inner);

	put_varint(p->inner, stack->samples);
	for (size_t i = 0; shows_events(p->account) && i < columns->count; i++)
		put_varint(p->inner, columns->events[i] == stack->leaf->key.event ?
					     whole_count(stack->weight) :
					     0);
	if (p->tick_ns)
		put_varint(p->inner, stack->samples * p->tick_ns);
	put_part(p->message, SAMPLE_VALUES, p->inner);

	put_labels(p, &stack->leaf->key);
	put_part(p->profile, PROFILE_SAMPLE, p->message);
}

static uint64_t tick_ns(const struct account *account)
{
	const struct session *session = account->session;

	if (shows_events(account))
		return 0;
	if (session->ticks)
		return session->elapsed_ns / session->ticks;
	return session->info.rate ? NS_PER_SECOND / session->info.rate : 0;
}

void write_pprof(FILE *out, const struct account *account)
{
	const struct stack_table *table = account->stacks;
	g_autoptr(GByteArray) profile = g_byte_array_new(), message = g_byte_array_new();
	g_autoptr(GByteArray) inner = g_byte_array_new();
	g_autoptr(Dictionary) strings = dictionary_create(sizeof(uint32_t));
	g_autoptr(Dictionary) mappings = dictionary_create(sizeof(uint32_t));
	g_autofree bool *is_written = g_new0(bool, function_count(&table->functions));
	struct pprof p = { out,	  account, {},	     profile,	 message,
			   inner, strings, mappings, is_written, tick_ns(account) };

	if (deflateInit2(&p.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("zlib has no memory");

	put_header(&p);
	for (size_t i = 0; i < table->stacks->len; i++) {
		put_stack(&p, table->stacks->pdata[i]);
		if (profile->len >= BUFFER_SIZE)
			compress_profile(&p, Z_NO_FLUSH);
	}
	compress_profile(&p, Z_FINISH);
	deflateEnd(&p.gzip);
}
