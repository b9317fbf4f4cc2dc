// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/sightings.h"

#include "util/compare.h"

/*
 * Code returns to the same few pages, so checking this many recent pages removes most duplicates.
 */
#define RECENT_PAGES 16

static int compare_ids(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	return memcmp(left, right, sizeof(struct life_id));
}

static void destroy_sighting(void *sighting)
{
	g_array_unref(((struct sighting *)sighting)->pages);
	g_free(sighting);
}

GTree *sightings_create(void)
{
	return g_tree_new_full(compare_ids, NULL, NULL, destroy_sighting);
}

static void add_page(GArray *pages, struct code_page page)
{
	for (size_t back = 1; back <= MIN(pages->len, RECENT_PAGES); back++)
		if (!memcmp(&g_array_index(pages, struct code_page, pages->len - back), &page,
			    sizeof(page)))
			return;
	g_array_append_val(pages, page);
}

struct sighting *add_sighting(GTree *sightings, struct sighting *recent,
			      const struct xenoprof2_sample *sample, const uint64_t *words,
			      uint64_t code_frame)
{
	const struct life_id id = { words[WORD_PID], words[WORD_STARTED], words[WORD_EXECS] };
	struct sighting *sighting = recent && !compare_ids(&recent->id, &id, NULL) ?
					    recent :
					    g_tree_lookup(sightings, &id);

	if (!sighting) {
		sighting = g_new(struct sighting, 1);
		*sighting = (struct sighting){ id, .first_ns = sample->time,
					       .pages = g_array_new(false, false,
								    sizeof(struct code_page)) };
		g_tree_insert(sightings, &sighting->id, sighting);
	}
	sighting->at = (struct task_place){ words[WORD_LEADER], words[WORD_TASK] };
	sighting->first_ns = MIN(sighting->first_ns, sample->time);
	sighting->last_ns = MAX(sighting->last_ns, sample->time);
	sighting->samples++;
	if (sample->mode == XENOPROF2_MODE_USER && sample->address_space) {
		sighting->root = sample->address_space;
		add_page(sighting->pages,
			 (struct code_page){ sample->ip - sample->ip % GUEST_PAGE_SIZE,
					     code_frame });
	}
	return sighting;
}

static int compare_pages(const void *left, const void *right)
{
	return compare_numbers(((const struct code_page *)left)->address,
			       ((const struct code_page *)right)->address);
}

static gboolean append(G_GNUC_UNUSED void *id, void *sighting, void *list)
{
	g_array_sort(((struct sighting *)sighting)->pages, compare_pages);
	g_ptr_array_add(list, sighting);
	return false;
}

static int compare_times(const void *left, const void *right)
{
	return compare_numbers((*(struct sighting *const *)left)->first_ns,
			       (*(struct sighting *const *)right)->first_ns);
}

GPtrArray *list_sightings(GTree *sightings)
{
	GPtrArray *list = g_ptr_array_new();

	g_tree_foreach(sightings, append, list);
	g_ptr_array_sort(list, compare_times);
	return list;
}
