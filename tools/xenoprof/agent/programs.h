/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files behind this machine's mappings.  Each is put into the stream when it is first seen. */
#ifndef XENOPROF_AGENT_PROGRAMS_H
#define XENOPROF_AGENT_PROGRAMS_H

#include "agent/tasks.h"
#include "session/records.h"

/*
 * Processes through whose root directories a file may be found.  pids[0] has it mapped; 0 is none.
 */
struct search_pids {
	uint32_t pids[3];
};

struct programs *programs_create(struct stream *stream, uint32_t domain);
void programs_destroy(struct programs *programs);

/* Fills in the program and the bias of the event's mapping. */
void programs_identify(struct programs *programs, struct task_event *task, struct search_pids via);

/* Writes a sampled program's symbols, and its unwind rules if asked, unless already written. */
void programs_describe(struct programs *programs, const struct mapping *mapping,
		       struct search_pids via, bool with_rules);

/* Whether @program is the placeholder for all code that is in no file. */
bool is_anonymous(const struct programs *programs, const struct image *program);

#endif
