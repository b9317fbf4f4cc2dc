/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A sample is stored at once, even if the rules to unwind it have not been read yet.  Its stack
 * then follows in a record of its own, and the reader puts the two together.
 */
#ifndef XENOPROF_SESSION_LATE_STACKS_H
#define XENOPROF_SESSION_LATE_STACKS_H

#include "session/sample_codec.h"

struct late_stacks *late_stacks_create(void);
void late_stacks_destroy(struct late_stacks *stacks);

/* @body is that of a RECORD_LATE_STACK.  Returns false if the memory limit is reached. */
bool late_stacks_add(struct late_stacks *stacks, struct cursor body);

/* Gives @sample its late stack, if any, in @frames.  @sample must have its file's keys and time. */
void late_stacks_apply(struct late_stacks *stacks, struct sample *sample, struct frame *frames);

#endif
