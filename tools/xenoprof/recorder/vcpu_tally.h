/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vCPUs' times that one session has accumulated since its last flush. */
#ifndef XENOPROF_RECORDER_VCPU_TALLY_H
#define XENOPROF_RECORDER_VCPU_TALLY_H

#include "session/records.h"
#include "util/dictionary.h"

/* All zeros is an empty tally. */
struct vcpu_tally {
	struct dictionary *counts;
	uint64_t from_ns, until_ns;
};

/* Call before adding an interval's counts.  After a gap in time, the old tally is written first. */
void vcpu_tally_extend(struct vcpu_tally *tally, struct stream *stream, uint64_t from_ns,
		       uint64_t until_ns);
void vcpu_tally_add(struct vcpu_tally *tally, struct vcpu_count count);

/* Writes the tally to @stream, and empties it. */
void vcpu_tally_put(struct vcpu_tally *tally, struct stream *stream);
void vcpu_tally_clear(struct vcpu_tally *tally);

#endif
