/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks which of one domain's code, or Xen's, has been sent to one session.  A module or a program
 * is sent only once a sample hits it, and in a sparse session so is each symbol.
 */
#ifndef XENOPROF_RECORDER_SENT_CODE_H
#define XENOPROF_RECORDER_SENT_CODE_H

#include "recorder/stacks.h"
#include "session/records.h"

/* Where a domain's records go. */
struct session_output {
	struct stream *stream;
	uint32_t key;
	uint64_t epoch_ns; /* When the session began, by the backend's clock. */
	bool is_sparse;
};

static inline uint64_t session_time(const struct session_output *output, uint64_t time_ns)
{
	return time_ns == TIME_FOREVER ? time_ns : time_ns - MIN(time_ns, output->epoch_ns);
}

struct sent_code *sent_code_create(struct session_output output);
void sent_code_destroy(struct sent_code *sent);

/* Sends what has changed, including new images that cover addresses which were hit earlier. */
void sent_code_follow(struct sent_code *sent, const struct code_info *known);

/* Notes a hit in the kernel or a module.  Call sent_code_follow() with @known first. */
void sent_code_hit(struct sent_code *sent, const struct code_info *known, uint64_t address);

/*
 * Notes a hit at @address, as the program's file has it.  Returns the session's copy of @program.
 */
struct image *sent_code_hit_program(struct sent_code *sent, struct image *program,
				    uint64_t address);

#endif
