// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/sampled_processes.h"

#include "util/compare.h"

/*
 * Code returns to the same few pages, so checking this many recent pages removes most duplicates.
 */
#define RECENT_PAGES 16

static int compare_ids(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	return memcmp(left, right, sizeof(struct process_identity));
}

static void destroy_process(void *process)
{
	g_array_unref(((struct sampled_process *)process)->pages);
	g_free(process);
}

GTree *sampled_processes_create(void)
{
	return g_tree_new_full(compare_ids, NULL, NULL, destroy_process);
}

static void add_page(GArray *pages, struct code_page page)
{
	for (size_t back = 1; back <= MIN(pages->len, RECENT_PAGES); back++)
		if (!memcmp(&g_array_index(pages, struct code_page, pages->len - back), &page,
			    sizeof(page)))
			return;
	g_array_append_val(pages, page);
}

struct sampled_process *sampled_processes_add(GTree *sampled_processes,
					      struct sampled_process *recent,
					      const struct xenoprof2_sample *sample,
					      const uint64_t *words, uint64_t code_frame)
{
	const struct process_identity id = { words[WORD_PID], words[WORD_STARTED],
					     words[WORD_EXECS] };
	struct sampled_process *process = recent && !compare_ids(&recent->id, &id, NULL) ?
						  recent :
						  g_tree_lookup(sampled_processes, &id);

	if (!process) {
		process = g_new(struct sampled_process, 1);
		*process =
			(struct sampled_process){ id, .first_ns = sample->time,
						  .pages = g_array_new(false, false,
								       sizeof(struct code_page)) };
		g_tree_insert(sampled_processes, &process->id, process);
	}
	process->at = (struct task_place){ words[WORD_LEADER], words[WORD_TASK] };
	process->first_ns = MIN(process->first_ns, sample->time);
	process->last_ns = MAX(process->last_ns, sample->time);
	process->samples++;
	if (sample->mode == XENOPROF2_MODE_USER && sample->address_space) {
		process->root = sample->address_space;
		add_page(process->pages,
			 (struct code_page){ sample->ip - sample->ip % GUEST_PAGE_SIZE,
					     code_frame });
	}
	return process;
}

static int compare_pages(const void *left, const void *right)
{
	return compare_numbers(((const struct code_page *)left)->address,
			       ((const struct code_page *)right)->address);
}

static gboolean append(G_GNUC_UNUSED void *id, void *process, void *list)
{
	g_array_sort(((struct sampled_process *)process)->pages, compare_pages);
	g_ptr_array_add(list, process);
	return false;
}

static int compare_times(const void *left, const void *right)
{
	return compare_numbers((*(struct sampled_process *const *)left)->first_ns,
			       (*(struct sampled_process *const *)right)->first_ns);
}

GPtrArray *sampled_processes_list(GTree *sampled_processes)
{
	GPtrArray *list = g_ptr_array_new();

	g_tree_foreach(sampled_processes, append, list);
	g_ptr_array_sort(list, compare_times);
	return list;
}
