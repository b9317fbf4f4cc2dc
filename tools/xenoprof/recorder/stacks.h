/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Converts a backend's record into a sample with frames.  The raw stack bytes go no further. */
#ifndef XENOPROF_RECORDER_STACKS_H
#define XENOPROF_RECORDER_STACKS_H

#include "recorder/side_band.h"
#include "xenoprof2.h"

/* Converts the fixed part of a record, and its task.  The time stays on the backend's clock. */
struct sample convert_sample(const struct xenoprof2_sample *from, uint32_t domain);

/* The record's other optional parts.  Domains are given by their domids. */
struct hints {
	uint32_t claim; /* As in struct xenoprof2_task. */
	uint32_t waiter; /* Or UNKNOWN_ID. */
	const uint64_t *words; /* By enum task_word; or NULL. */
	uint64_t code_frame; /* As in struct xenoprof2_words_part. */
};

struct hints hints_of(const struct xenoprof2_sample *record);

static inline struct cursor parts_of(const struct xenoprof2_sample *record)
{
	return cursor_over(record + 1, record->record.size - sizeof(*record));
}

/* What one subscriber may know of one domain's code.  Any pointer may be NULL. */
struct code_info {
	const struct kernel *kernel; /* As it was read from outside. */
	uint64_t scanned_ns; /* As in struct watched. */
	const struct kernel *agents_kernel;
	const struct agent_state *agent;
	const struct provider *provider; /* The agent's, or an inspection's. */
	uint64_t symbols_version; /* The sum of the agent's and the inspection's versions. */
};

/* Whether the unwind rules for the sample's code have arrived. */
bool can_unwind(const struct code_info *known, const struct sample *sample);

struct unwind_limits {
	unsigned int depth;
	bool only_xen;
};

/*
 * Unwinds the sample's stack into @frames, which has room for MAX_STACK_DEPTH + 1.  Returns whether
 * it met kernel code that may be in a module which has not been scanned yet.
 */
bool unwind_sample(const struct code_info *known, struct unwind_limits limits, struct cursor parts,
		   struct sample *sample, struct frame *frames);

#endif
