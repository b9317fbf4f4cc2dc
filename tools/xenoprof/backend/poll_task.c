// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/poll_task.h"

static bool load(const struct task_reader *reader, uint64_t address, size_t size,
		 uint64_t *word_ret)
{
	const struct polled_space space = { reader->domid, reader->loads->page_table,
					    reader->loads->paging_levels };
	const uint8_t *page;

	*word_ret = 0;
	if (reader->own_memory)
		return guest_read(reader->own_memory, address, word_ret, size);
	page = address % size ? NULL : find_polled_page(reader->pages, &space, address);
	if (page)
		memcpy(word_ret, page + address % GUEST_PAGE_SIZE, size);
	return page;
}

bool read_polled_task(const struct task_reader *reader, uint32_t vcpu, struct polled_task *task_ret)
{
	const struct task_loads *all = reader->loads;
	uint64_t *words = task_ret->part.words, sleeps, preemptions;

	task_ret->part = (struct xenoprof2_words_part){ .record = { XENOPROF2_PART_WORDS,
								    sizeof(task_ret->part) } };
	if (!all || vcpu >= all->nr_vcpus)
		return false;
	for (size_t i = 0; i < XENOPROF2_NR_LOADS; i++) {
		const struct xenoprof2_load *one = &all->loads[i];

		if (!load(reader,
			  (one->base ? words[one->base - 1] : all->addresses[vcpu]) + one->offset,
			  one->size, &words[i]))
			return false;
	}
	if (!load(reader, words[WORD_TASK] + all->sleeps_at, 8, &sleeps) ||
	    !load(reader, words[WORD_TASK] + all->preemptions_at, 8, &preemptions))
		return false;
	task_ret->switches = sleeps + preemptions;
	return true;
}
