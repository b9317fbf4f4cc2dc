// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/spans.h"

struct span {
	uint64_t start, end;
	uint32_t owner;
	uint32_t outer; /* The nearest earlier span that ends later, plus 1; or 0. */
};

static struct span *span_at(const struct spans *spans, size_t i)
{
	return &g_array_index(spans->all, struct span, i);
}

void spans_init(struct spans *spans, struct code_bounds code)
{
	*spans = (struct spans){ g_array_new(false, false, sizeof(struct span)), code, 0 };
}

void spans_deinit(struct spans *spans)
{
	g_clear_pointer(&spans->all, g_array_unref);
}

bool spans_add(struct spans *spans, uint64_t start, uint64_t end, uint32_t owner)
{
	if (++spans->offered > MAX_SPANS)
		return false;
	if (start >= spans->code.start && start < spans->code.end && start < end)
		g_array_append_vals(spans->all, &(struct span){ start, end, owner, 0 }, 1);
	return true;
}

bool spans_add_die(struct spans *spans, Dwarf_Die *die, uint64_t bias, uint32_t owner)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
		if (!spans_add(spans, start + bias, end + bias, owner))
			return false;
	return !next;
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start) ?:
		       (a->owner < b->owner) - (a->owner > b->owner);
}

void spans_sort(struct spans *spans)
{
	g_array_sort(spans->all, compare_spans);
	for (size_t i = 0; i < spans->all->len; i++) {
		struct span *span = span_at(spans, i);

		span->outer = i;
		while (span->outer && span_at(spans, span->outer - 1)->end <= span->end)
			span->outer = span_at(spans, span->outer - 1)->outer;
	}
}

bool spans_find(const struct spans *spans, uint64_t address, uint32_t *owner_ret)
{
	size_t low = 0, high = spans->all->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (span_at(spans, middle)->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low && span_at(spans, low - 1)->end <= address)
		low = span_at(spans, low - 1)->outer;
	if (low)
		*owner_ret = span_at(spans, low - 1)->owner;
	return low;
}
