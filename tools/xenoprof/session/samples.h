/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pass over a part's samples.  It gives them the session's keys, events and times. */
#ifndef XENOPROF_SESSION_SAMPLES_H
#define XENOPROF_SESSION_SAMPLES_H

#include "session/reader.h"

/* @bytes_before is for the progress. */
void read_samples_of_part(struct session *session, struct part *part, uint64_t bytes_before,
			  const struct session_visitor *visitor, void *context);

/* Of one record.  It fails @c if that is not well formed. */
void read_samples_of_record(struct session *session, struct part *part, struct cursor *c,
			    const struct session_visitor *visitor, void *context);

#endif
