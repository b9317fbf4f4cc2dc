// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/perf_spaces.h"

#include <linux/perf_event.h>

#include "util/dictionary.h"

/* For one process.  Each sample tries the spaces in turn, so past this limit regions are moved. */
#define MAX_SPACES 8

/* No x86 address lies here. */
#define SPARE_START (1ULL << 60)
#define SPARE_END (1ULL << 63)
#define MAX_MOVED_SIZE (1ULL << 40)

struct space {
	uint32_t pid;
	GTree *regions; /* None overlap. */
	GHashTable *moved; /* From an original region to its moved copy, which the tree owns. */
	uint64_t spare;
};

struct pseudo_process {
	struct space spaces[MAX_SPACES];
	size_t count;
};

struct perf_spaces {
	struct space_listener listener;
	struct dictionary *processes;
	uint32_t last_pid;
};

struct perf_spaces *perf_spaces_create(struct space_listener listener)
{
	struct perf_spaces *spaces = g_new0(struct perf_spaces, 1);

	spaces->listener = listener;
	spaces->processes = dictionary_create(sizeof(struct pseudo_process));
	return spaces;
}

void perf_spaces_destroy(struct perf_spaces *spaces)
{
	for (size_t i = 0; i < spaces->processes->values->len; i++) {
		struct pseudo_process *process = spaces->processes->values->pdata[i];

		for (size_t j = 0; j < process->count; j++) {
			g_hash_table_unref(process->spaces[j].moved);
			g_tree_unref(process->spaces[j].regions);
		}
	}
	dictionary_destroy(spaces->processes);
	g_free(spaces);
}

/* Regions that overlap compare as equal. */
static int compare_places(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	const struct region *a = left, *b = right;

	return (a->first > b->last) - (a->last < b->first);
}

static gboolean is_same(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct region));
}

static unsigned int hash_region(const void *region)
{
	return g_int64_hash(&((const struct region *)region)->first);
}

static bool repeats_region(const struct perf_frame *frames, size_t i)
{
	return i && is_same(&frames[i].region, &frames[i - 1].region);
}

/* In a call chain, the highest addresses are perf's context markers. */
static bool is_reserved(const struct region *region)
{
	return region->last >= (uint64_t)PERF_CONTEXT_MAX ||
	       (region->last >= SPARE_START && region->first < SPARE_END);
}

static bool fits(const struct space *space, const struct perf_frame *frames, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct region *wanted = &frames[i].region, *there;

		if (repeats_region(frames, i) || is_reserved(wanted))
			continue;
		there = g_tree_lookup(space->regions, wanted);
		if (there && !is_same(there, wanted) &&
		    !g_hash_table_contains(space->moved, wanted))
			return false;
	}
	return true;
}

static struct space *find_space(struct perf_spaces *spaces, const struct counted *counted,
				const struct perf_frame *frames, size_t count)
{
	const struct process *own =
		counted->process ?: &(const struct process){ .pid = UNKNOWN_ID };
	const uint64_t key[] = { counted->domain->key, own->pid, own->from_ns,
				 (uintptr_t)own->name };
	struct pseudo_process *process = dictionary_get(spaces->processes, key, sizeof(key));
	struct space *space = process->spaces;

	for (; space < process->spaces + process->count; space++)
		if (space == process->spaces + MAX_SPACES - 1 || fits(space, frames, count))
			return space;

	process->count++;
	*space = (struct space){
		.pid = ++spaces->last_pid,
		.regions = g_tree_new_full(compare_places, NULL, g_free, NULL),
		.moved = g_hash_table_new_full(hash_region, is_same, g_free, NULL),
		.spare = SPARE_START,
	};
	spaces->listener.on_process(spaces->listener.context, space->pid, counted);
	return space;
}

static struct region *add_region(struct perf_spaces *spaces, struct space *space,
				 struct region region)
{
	struct region *copy = g_memdup2(&region, sizeof(region));

	g_tree_insert(space->regions, copy, copy);
	if (region.image)
		spaces->listener.on_region(spaces->listener.context, space->pid, copy);
	return copy;
}

static const struct region *place_region(struct perf_spaces *spaces, struct space *space,
					 const struct region *wanted)
{
	struct region *there = g_tree_lookup(space->regions, wanted), moved = *wanted;

	if (!is_reserved(wanted) && (!there || is_same(there, wanted)))
		return there ?: add_region(spaces, space, *wanted);

	there = g_hash_table_lookup(space->moved, wanted);
	if (there)
		return there;
	moved.first = space->spare;
	moved.last = moved.first + (wanted->last - wanted->first);
	space->spare = moved.last + 1;
	there = add_region(spaces, space, moved);
	g_hash_table_insert(space->moved, g_memdup2(wanted, sizeof(*wanted)), there);
	return there;
}

/* Limits a region's size, since a guest can claim any size and the spare addresses must last. */
static void narrow(struct perf_frame *frame)
{
	struct region *region = &frame->region;
	uint64_t skipped = (frame->ip - region->first) & -MAX_MOVED_SIZE;

	region->first += skipped;
	region->offset += skipped;
	region->last = region->first + MIN(region->last - region->first, MAX_MOVED_SIZE - 1);
}

uint32_t place_frames(struct perf_spaces *spaces, const struct counted *counted,
		      struct perf_frame *frames, size_t count)
{
	struct space *space;
	uint64_t shift = 0;

	for (size_t i = 0; i < count; i++)
		narrow(&frames[i]);
	space = find_space(spaces, counted, frames, count);
	for (size_t i = 0; i < count; i++) {
		if (!repeats_region(frames, i))
			shift = place_region(spaces, space, &frames[i].region)->first -
				frames[i].region.first;
		frames[i].ip += shift;
	}
	return space->pid;
}
