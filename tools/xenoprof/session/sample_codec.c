// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/sample_codec.h"

/* The first byte of a sample. */
#define MODE_MASK 0x03
#define FLAGS_SHIFT 2
#define FLAGS_MASK 0x0f
#define HAS_STACK 0x40
#define HAS_CHANGES 0x80

/* The fields that seldom change: bit in the mask of changes, and highest value. */
#define FOR_EACH_STEADY_FIELD(DO)        \
	DO(cpu, 0, UINT32_MAX)           \
	DO(address_space, 1, UINT64_MAX) \
	DO(period, 2, UINT64_MAX)        \
	DO(event, 3, MAX_EVENTS - 1)     \
	DO(pid, 4, UINT32_MAX)           \
	DO(tid, 5, UINT32_MAX)           \
	DO(vcpu, 6, UINT32_MAX)          \
	DO(domain, 7, MAX_DOMAIN_KEY)

static uint8_t *encode_ip(struct sample_codec *codec, uint8_t *to, enum mode mode, uint64_t ip)
{
	to = encode_delta(to, ip - codec->last_ip[mode]);
	codec->last_ip[mode] = ip;
	return to;
}

uint8_t *encode_sample(struct sample_codec *codec, uint8_t *to, const struct sample *sample)
{
	unsigned int changes = 0;

#define COMPARE(field, bit, max) changes |= (sample->field != codec->last.field) << bit;
	FOR_EACH_STEADY_FIELD(COMPARE)

	*to++ = sample->mode | sample->flags << FLAGS_SHIFT | (sample->depth ? HAS_STACK : 0) |
		(changes ? HAS_CHANGES : 0);
	if (changes) {
		*to++ = changes;
#define ENCODE(field, bit, max) \
	if (changes & 1 << bit) \
		to = encode_varint(to, codec->last.field = sample->field);
		FOR_EACH_STEADY_FIELD(ENCODE)
	}

	to = encode_delta(to, sample->time_ns - codec->last.time_ns);
	codec->last.time_ns = sample->time_ns;
	to = encode_ip(codec, to, sample->mode, sample->ip);

	if (sample->depth)
		to = encode_varint(to, sample->depth);
	for (unsigned int i = 0; i < sample->depth; i++) {
		*to++ = sample->stack[i].mode;
		to = encode_ip(codec, to, sample->stack[i].mode, sample->stack[i].ip);
	}
	return to;
}

bool decode_sample(struct sample_codec *codec, struct cursor *c, struct frame *frames)
{
	struct cursor copy = *c,
		      *from = &copy; /* No store can alias it, so it stays in registers. */
	struct sample *sample = &codec->last;
	unsigned int first = cursor_uint(from, 1);

	sample->mode = first & MODE_MASK;
	sample->flags = first >> FLAGS_SHIFT & FLAGS_MASK;
	if (first & HAS_CHANGES) {
		unsigned int changes = cursor_uint(from, 1);

#define DECODE(field, bit, max) \
	if (changes & 1 << bit) \
		sample->field = cursor_bounded(from, max);
		FOR_EACH_STEADY_FIELD(DECODE)
	}

	sample->time_ns += cursor_delta(from);
	sample->ip = codec->last_ip[sample->mode] += cursor_delta(from);

	sample->stack = frames;
	sample->depth = first & HAS_STACK ? cursor_bounded(from, MAX_STACK_DEPTH) : 0;
	for (unsigned int i = 0; i < sample->depth; i++) {
		frames[i].mode = cursor_uint(from, 1) & MODE_MASK;
		frames[i].ip = codec->last_ip[frames[i].mode] += cursor_delta(from);
	}
	if (sample->domain == XEN_KEY)
		cursor_fail(from);
	c->next = copy.next;
	return !(c->failed = copy.failed);
}
