// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A JIT can map code millions of times, so a search cannot try each mapping.  Every full block of
 * mappings has a summary, which tells for each address the block's newest mapping there.  Blocks
 * come in a few sizes, and a search takes the largest that lies wholly before its moment.
 */
#include "session/mappings.h"

#define NR_LEVELS 3
#define UNMAPPED UINT32_MAX

/* Powers of two, so that halving a block leads to the smaller ones. */
static const size_t block_sizes[NR_LEVELS] = { 64, 2048, 65536 };

/* The addresses up to the next piece's start. */
struct piece {
	uint64_t start;
	uint32_t mapping; /* An index in the log, or UNMAPPED. */
} __attribute__((packed));

struct summary {
	uint64_t first_ns, last_ns;
	size_t count;
	struct piece pieces[]; /* Sorted. */
};

struct mapping_log {
	GArray *mappings;
	GPtrArray *summaries[NR_LEVELS]; /* Each is NULL until a block of its size is full. */
};

size_t mapping_log_size(const struct mapping_log *log)
{
	return log ? log->mappings->len : 0;
}

static const struct mapping *mapping_at(const struct mapping_log *log, size_t index)
{
	return &g_array_index(log->mappings, struct mapping, index);
}

static size_t summary_bytes(size_t count)
{
	return sizeof(struct summary) + count * sizeof(struct piece);
}

static struct summary *summarize_one(const struct mapping *mapping, size_t index)
{
	struct summary *summary = g_malloc(summary_bytes(2));

	summary->first_ns = summary->last_ns = mapping->from_ns;
	summary->count = mapping->start < mapping->end ? 2 : 0;
	summary->pieces[0] = (struct piece){ mapping->start, index };
	summary->pieces[1] = (struct piece){ mapping->end, UNMAPPED };
	return summary;
}

static struct summary *overlay(const struct summary *older, const struct summary *newer)
{
	struct summary *both = g_malloc(summary_bytes(older->count + newer->count));
	uint32_t below = UNMAPPED, above = UNMAPPED, shown = UNMAPPED;

	both->first_ns = MIN(older->first_ns, newer->first_ns);
	both->last_ns = MAX(older->last_ns, newer->last_ns);
	both->count = 0;
	for (size_t i = 0, j = 0; i < older->count || j < newer->count;) {
		uint64_t start = MIN(i < older->count ? older->pieces[i].start : UINT64_MAX,
				     j < newer->count ? newer->pieces[j].start : UINT64_MAX);
		uint32_t top;

		if (i < older->count && older->pieces[i].start == start)
			below = older->pieces[i++].mapping;
		if (j < newer->count && newer->pieces[j].start == start)
			above = newer->pieces[j++].mapping;
		top = above != UNMAPPED ? above : below;
		if (top != shown)
			both->pieces[both->count++] = (struct piece){ start, top };
		shown = top;
	}
	return g_realloc(both, summary_bytes(both->count));
}

/* Summarizes the @size mappings from @first on.  The blocks below @level already have summaries. */
static struct summary *summarize(const struct mapping_log *log, int level, size_t first,
				 size_t size)
{
	g_autofree struct summary *older = NULL, *newer = NULL;

	if (size == 1)
		return summarize_one(mapping_at(log, first), first);
	if (level && size == block_sizes[level - 1]) {
		const struct summary *known = log->summaries[level - 1]->pdata[first / size];

		return g_memdup2(known, summary_bytes(known->count));
	}
	older = summarize(log, level, first, size / 2);
	newer = summarize(log, level, first + size / 2, size / 2);
	return overlay(older, newer);
}

struct mapping_log *mapping_log_add(struct mapping_log *log, const struct mapping *mapping)
{
	size_t count;

	if (!log) {
		log = g_new0(struct mapping_log, 1);
		log->mappings = g_array_new(false, false, sizeof(*mapping));
	}
	count = g_array_append_vals(log->mappings, mapping, 1)->len;
	for (int level = 0; level < NR_LEVELS && count % block_sizes[level] == 0; level++) {
		size_t size = block_sizes[level];

		if (!log->summaries[level])
			log->summaries[level] = g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(log->summaries[level], summarize(log, level, count - size, size));
	}
	return log;
}

void mapping_log_destroy(struct mapping_log *log)
{
	if (!log)
		return;
	for (int level = 0; level < NR_LEVELS; level++)
		g_clear_pointer(&log->summaries[level], g_ptr_array_unref);
	g_array_unref(log->mappings);
	g_free(log);
}

static bool is_made_by(uint64_t from_ns, size_t index, struct log_moment moment)
{
	return from_ns < moment.time_ns || (from_ns == moment.time_ns && index < moment.position);
}

static uint32_t look_up(const struct summary *summary, uint64_t address)
{
	size_t low = 0, high = summary->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (summary->pieces[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? summary->pieces[low - 1].mapping : UNMAPPED;
}

/* Searches the largest block before *@end that @moment does not divide, and moves *@end past it. */
static uint32_t search_back(const struct mapping_log *log, uint64_t address,
			    struct log_moment moment, size_t *end)
{
	const struct mapping *mapping;

	for (int level = *end % block_sizes[0] ? -1 : NR_LEVELS - 1; level >= 0; level--) {
		size_t size = block_sizes[level];
		const struct summary *summary;
		bool is_all_made;

		if (*end % size)
			continue;
		summary = log->summaries[level]->pdata[*end / size - 1];
		is_all_made = is_made_by(summary->last_ns, *end - 1, moment);
		if (is_all_made || !is_made_by(summary->first_ns, *end - size, moment)) {
			*end -= size;
			return is_all_made ? look_up(summary, address) : UNMAPPED;
		}
	}

	mapping = mapping_at(log, --*end);
	if (address < mapping->start || address >= mapping->end)
		return UNMAPPED;
	return is_made_by(mapping->from_ns, *end, moment) ? *end : UNMAPPED;
}

const struct mapping *mapping_log_find(const struct mapping_log *log, uint64_t address,
				       struct log_moment moment, size_t *steps)
{
	uint32_t found = UNMAPPED;
	size_t left = *steps;

	for (size_t end = mapping_log_size(log); end && left && found == UNMAPPED; left--)
		found = search_back(log, address, moment, &end);
	*steps = left;
	return found == UNMAPPED ? NULL : mapping_at(log, found);
}

void mapping_log_visit(const struct mapping_log *log, struct log_moment moment,
		       void (*visit)(void *context, const struct mapping *mapping), void *context)
{
	for (size_t i = mapping_log_size(log); i--;)
		if (is_made_by(mapping_at(log, i)->from_ns, i, moment))
			visit(context, mapping_at(log, i));
}
