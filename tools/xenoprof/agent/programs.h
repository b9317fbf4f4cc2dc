/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files behind this machine's mappings.  Each is put into the stream when it is first seen. */
#ifndef XENOPROF_AGENT_PROGRAMS_H
#define XENOPROF_AGENT_PROGRAMS_H

#include "agent/tasks.h"
#include "session/records.h"

/* Processes whose root directories may lead to a file.  The first has it mapped; 0 is none. */
struct witnesses {
	uint32_t pids[3];
};

struct programs *programs_create(struct stream *stream, uint32_t domain);
void programs_destroy(struct programs *programs);

/* Fills in the program and the bias of the event's mapping. */
void programs_identify(struct programs *programs, struct task_event *task, struct witnesses by);

/* Puts the symbols of a program that was hit, and its rules, unless that has been done. */
void programs_describe(struct programs *programs, const struct mapping *mapping,
		       struct witnesses by, bool with_rules);

/* Whether it stands for all code that is in no file. */
bool is_anonymous(const struct programs *programs, const struct image *program);

#endif
