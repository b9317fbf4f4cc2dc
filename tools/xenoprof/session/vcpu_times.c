// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/vcpu_times.h"

#include "session/decode.h"
#include "util/encode.h"

/* The first byte of a count. */
#define KIND_MASK 0x3f
#define HAS_DOMAIN 0x40
#define HAS_INDEX 0x80

/* A small file must not unpack into more than fits in memory. */
#define MAX_COUNTS (4 << 20)

const char *const vcpu_state_names[NR_VCPU_STATES] = { "running", "runnable",	  "capped",
						       "blocked", "timer",	  "disk",
						       "network", "device_model", "offline" };
const char *const runstate_names[NR_RUNSTATES] = { "running", "waiting", "blocked", "offline" };

static uint64_t unit_of(uint32_t kind)
{
	return kind == WAKE_DELAYS ? 1 : 1000;
}

void encode_vcpu_times(GByteArray *body, const struct vcpu_times *times)
{
	struct vcpu_count last = {};

	put_varint(body, times->from_ns);
	put_varint(body, times->until_ns - times->from_ns);
	for (size_t i = 0; i < times->counts->len; i++) {
		const struct vcpu_count *count = vcpu_count_at(times->counts, i);
		uint64_t amount = (count->amount + unit_of(count->kind) / 2) / unit_of(count->kind);
		uint8_t bytes[1 + 3 * VARINT_MAX_BYTES] = { count->kind }, *to = bytes + 1;

		if (!amount)
			continue;
		if (count->domain != last.domain) {
			*bytes |= HAS_DOMAIN;
			to = encode_varint(to, count->domain);
		}
		if (count->index != last.index) {
			*bytes |= HAS_INDEX;
			to = encode_varint(to, count->index);
		}
		g_byte_array_append(body, bytes, encode_varint(to, amount) - bytes);
		last = *count;
	}
}

static bool is_valid_count(const struct vcpu_count *count)
{
	if (count->kind == WAITED_BEHIND)
		return count->domain;
	return count->domain &&
	       count->index < (count->kind == WAKE_DELAYS ? NR_DELAY_BUCKETS : MAX_VCPUS);
}

bool decode_vcpu_times(struct cursor *c, struct vcpu_times *times)
{
	struct vcpu_count count = {};

	times->from_ns = cursor_bounded(c, MAX_TIME_NS);
	times->until_ns = times->from_ns + cursor_bounded(c, MAX_TIME_NS - times->from_ns);
	while (cursor_left(c)) {
		unsigned int first = cursor_uint(c, 1);

		count.kind = first & KIND_MASK;
		if (first & HAS_DOMAIN)
			count.domain = cursor_bounded(c, MAX_DOMAIN_KEY);
		if (first & HAS_INDEX)
			count.index = cursor_bounded(c, UINT32_MAX);
		count.amount = cursor_bounded(c, MAX_TIME_NS / 1000 + 1) * unit_of(count.kind);
		if (count.kind >= NR_VCPU_COUNT_KINDS)
			continue;
		if (!is_valid_count(&count) || times->counts->len == MAX_COUNTS)
			cursor_fail(c);
		else
			g_array_append_val(times->counts, count);
	}
	return !c->failed;
}

void scheduling_clear(struct scheduling *scheduling)
{
	g_free(scheduling->scheduler);
	g_free(scheduling->affinity);
	g_free(scheduling->soft_affinity);
	*scheduling = (struct scheduling){};
}

struct scheduling scheduling_copy(const struct scheduling *scheduling)
{
	struct scheduling copy = *scheduling;

	copy.scheduler = g_strdup(copy.scheduler);
	copy.affinity = g_strdup(copy.affinity);
	copy.soft_affinity = g_strdup(copy.soft_affinity);
	return copy;
}

bool schedulings_differ(const struct scheduling *a, const struct scheduling *b)
{
	return a->pool != b->pool || a->weight != b->weight || a->cap != b->cap ||
	       g_strcmp0(a->scheduler, b->scheduler) || g_strcmp0(a->affinity, b->affinity) ||
	       g_strcmp0(a->soft_affinity, b->soft_affinity);
}

void encode_scheduling(GByteArray *body, const struct scheduling *scheduling)
{
	put_varint(body, scheduling->time_ns);
	put_string(body, scheduling->scheduler);
	put_varint(body, scheduling->pool);
	put_varint(body, scheduling->weight);
	put_varint(body, scheduling->cap);
	put_string(body, scheduling->affinity);
	put_string(body, scheduling->soft_affinity);
}

void decode_scheduling(struct cursor *c, struct scheduling *scheduling)
{
	scheduling->time_ns = cursor_bounded(c, MAX_TIME_NS);
	decode_string(c, &scheduling->scheduler);
	scheduling->pool = cursor_bounded(c, UINT32_MAX);
	scheduling->weight = cursor_bounded(c, UINT32_MAX);
	scheduling->cap = cursor_bounded(c, UINT32_MAX);
	decode_string(c, &scheduling->affinity);
	decode_string(c, &scheduling->soft_affinity);
}
