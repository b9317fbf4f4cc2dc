/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a subscriber asks of the recorder. */
#ifndef XENOPROF_RECORDER_REQUEST_H
#define XENOPROF_RECORDER_REQUEST_H

#include "symbols/choices.h"
#include "util/cursor.h"

#define DEFAULT_RATE 997

/* A rate that costs the host almost nothing. */
#define BACKGROUND_RATE 19

enum request_flag {
	REQUEST_IS_FILE = 1 << 0, /* A recording to a file, which "status" and "dump" act on. */
	REQUEST_IS_BACKGROUND = 1 << 1, /* At most one for each command; "stop" can end it. */
	REQUEST_IS_LIVE = 1 << 2, /* Somebody is watching, so the samples should come often. */
	REQUEST_IS_SPARSE = 1 << 3, /* Only the symbols that are hit. */
	REQUEST_NO_SYMBOLS = 1 << 4,
	REQUEST_ONLY_COUNTS = 1 << 5, /* Readings of the meter, and no session. */
	REQUEST_BEGINS_PAUSED = 1 << 6,
	REQUEST_AWAITS_DOMAINS = 1 << 7, /* The named domains need not exist yet. */
	REQUEST_ENDS_WITH_SOURCE = 1 << 8, /* If the source is replaced, no new session follows. */
	REQUEST_WAKE_DELAYS = 1 << 9,
	REQUEST_NO_WAITS = 1 << 10,
};

/* Any pointer may be NULL, except command and source. */
struct request {
	const char *command;
	const char *source; /* "auto", or a source's name. */
	unsigned int flags;
	uint64_t duration_ns; /* Or 0. */

	uint32_t rate;
	char **events; /* As given to -e. */
	uint64_t period; /* For events that have none of their own, or 0. */
	uint64_t ring_bytes; /* 0 to choose by the rate. */
	uint32_t stack_depth; /* 0 for no stacks. */
	uint32_t stack_bytes; /* How much of a user-space stack to copy. */

	char **domains; /* NULL for all. */
	char **active, **inspected;
	struct symbol_arguments symbols;
};

GBytes *encode_request(const struct request *request);

/* Returns NULL if the request is malformed. */
struct request *decode_request(struct cursor c);
void request_free(struct request *decoded);

#endif
