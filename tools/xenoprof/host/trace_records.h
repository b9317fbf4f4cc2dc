/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The framing of Xen's trace records, and the events that more than one reader needs. */
#ifndef XENOPROF_HOST_TRACE_RECORDS_H
#define XENOPROF_HOST_TRACE_RECORDS_H

#include "session/vcpu_times.h"

#define TRACE_LOST 0x1f001
#define TRACE_RUNSTATE 0x21001

struct trace_record {
	uint32_t event;
	uint64_t tsc;
	struct cursor words; /* The cursor has failed if the record is truncated. */
};

/*
 * A record is a header word (the event, the word count and a TSC flag), then the TSC if flagged,
 * and then up to 7 words.  A record without a TSC gets @last_tsc.
 */
static inline struct trace_record next_trace_record(struct cursor *records, uint64_t last_tsc)
{
	uint32_t header = cursor_uint(records, 4);
	uint64_t tsc = header >> 31 ? cursor_uint(records, 8) : last_tsc;

	return (struct trace_record){ header & 0x0fffffff, tsc,
				      cursor_take(records, 4 * (header >> 28 & 7)) };
}

/*
 * A runstate change has both states in its event number, and one word with the domid and the vCPU.
 */
static inline bool is_runstate_change(uint32_t event)
{
	return (event & ~0xff0) == TRACE_RUNSTATE;
}

static inline enum runstate runstate_left(uint32_t event)
{
	return event >> 8 & 3;
}

static inline enum runstate runstate_entered(uint32_t event)
{
	return event >> 4 & 3;
}

#endif
