/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks which of one domain's code, or Xen's, has been sent to one session.  A module or a program
 * is sent only once a sample hits it, and in a sparse session so is each symbol.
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

/* Sends what has changed, including new images that cover addresses which were hit earlier. */
void told_code_follow(struct told_code *told, const struct knowledge *known);

/* Notes a hit in the kernel or a module.  Call sent_code_follow() with @known first. */
void told_code_hit(struct told_code *told, const struct knowledge *known, uint64_t address);

/*
 * Notes a hit at @address, as the program's file has it.  Returns the session's copy of @program.
 */
struct image *told_code_hit_program(struct told_code *told, struct image *program,
				    uint64_t address);

#endif
