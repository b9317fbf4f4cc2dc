/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What one session has been told of one domain's code, or of Xen's.  It is told of a module or a
 * program only once a sample hits that, and in a sparse session likewise of each symbol.
 */
#ifndef XENOPROF_RECORDER_TOLD_CODE_H
#define XENOPROF_RECORDER_TOLD_CODE_H

#include "recorder/stacks.h"
#include "session/records.h"

/* Where a domain's records go. */
struct outlet {
	struct stream *stream;
	uint32_t key;
	uint64_t epoch_ns; /* When the session began, by the backend's clock. */
	bool is_sparse;
};

static inline uint64_t session_time(const struct outlet *outlet, uint64_t time_ns)
{
	return time_ns == TIME_FOREVER ? time_ns : time_ns - MIN(time_ns, outlet->epoch_ns);
}

struct told_code *told_code_create(struct outlet outlet);
void told_code_destroy(struct told_code *told);

/* Tells what has changed, also for the addresses that were hit before it was known. */
void told_code_follow(struct told_code *told, const struct knowledge *known);

/* An address in the kernel or a module.  The knowledge must have been followed. */
void told_code_hit(struct told_code *told, const struct knowledge *known, uint64_t address);

/* An address as the program's file has it.  Returns the program as the session has it. */
struct image *told_code_hit_program(struct told_code *told, struct image *program,
				    uint64_t address);

#endif
