/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pass over a part's samples.  It gives them the session's keys, events and times. */
#ifndef XENOPROF_SESSION_SAMPLES_H
#define XENOPROF_SESSION_SAMPLES_H

#include "session/reader.h"

/* @bytes_before is for the progress display. */
void read_samples_of_part(struct session *session, struct part *part, uint64_t bytes_before,
			  const struct session_visitor *visitor, void *context);

struct sample_pass {
	struct session *session;
	struct part *part;
	const struct session_visitor *visitor;
	void *context;
	uint64_t vcpus_until_ns; /* The end of the vCPUs' times so far. */
};

/* Returns whether its records are well formed. */
bool read_sample_chunk(struct sample_pass *pass, struct cursor chunk);

#endif
