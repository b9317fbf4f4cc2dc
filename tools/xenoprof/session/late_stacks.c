// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/late_stacks.h"

#include "util/compare.h"

#define MAX_BYTES (256 << 20)

struct entry {
	uint64_t time_ns;
	uint32_t domain, vcpu, event;
	uint32_t start; /* An offset in late_stacks.bytes. */
};

struct late_stacks {
	GByteArray *bytes;
	GArray *entries;
	bool is_sorted;
};

struct late_stacks *late_stacks_create(void)
{
	struct late_stacks *stacks = g_new0(struct late_stacks, 1);

	stacks->bytes = g_byte_array_new();
	stacks->entries = g_array_new(false, false, sizeof(struct entry));
	return stacks;
}

void late_stacks_destroy(struct late_stacks *stacks)
{
	g_array_unref(stacks->entries);
	g_byte_array_unref(stacks->bytes);
	g_free(stacks);
}

static struct entry entry_of(const struct sample *sample, uint32_t start)
{
	return (struct entry){ sample->time_ns, sample->domain, sample->vcpu, sample->event,
			       start };
}

bool late_stacks_add(struct late_stacks *stacks, struct cursor body)
{
	struct frame frames[MAX_STACK_DEPTH];
	struct sample_codec codec = {};
	const uint8_t *start = body.next;
	struct entry entry;

	if (!decode_sample(&codec, &body, frames))
		return true;
	if (stacks->bytes->len + stacks->entries->len * sizeof(entry) > MAX_BYTES)
		return false;
	entry = entry_of(&codec.last, stacks->bytes->len);
	g_array_append_val(stacks->entries, entry);
	g_byte_array_append(stacks->bytes, start, body.next - start);
	stacks->is_sorted = false;
	return true;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return compare_numbers(a->time_ns, b->time_ns)	     ?:
		       compare_numbers(a->domain, b->domain) ?:
		       compare_numbers(a->vcpu, b->vcpu)     ?:
							       compare_numbers(a->event, b->event);
}

void late_stacks_apply(struct late_stacks *stacks, struct sample *sample, struct frame *frames)
{
	const struct entry wanted = entry_of(sample, 0);
	struct sample_codec codec = {};
	struct cursor stored;
	unsigned int index;

	if (!stacks->is_sorted)
		g_array_sort(stacks->entries, compare_entries);
	stacks->is_sorted = true;
	if (!g_array_binary_search(stacks->entries, &wanted, compare_entries, &index))
		return;

	stored = cursor_at(cursor_over(stacks->bytes->data, stacks->bytes->len),
			   g_array_index(stacks->entries, struct entry, index).start);
	decode_sample(&codec, &stored, frames);
	sample->stack = frames;
	sample->depth = codec.last.depth;
	sample->flags = (sample->flags & ~SAMPLE_CUT_SHORT) | (codec.last.flags & SAMPLE_CUT_SHORT);
}
