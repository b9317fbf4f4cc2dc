/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that one address space has mapped, in the order in which that was reported.  Nothing is
 * unmapped: a later mapping covers an earlier one.
 */
#ifndef XENOPROF_SESSION_MAPPINGS_H
#define XENOPROF_SESSION_MAPPINGS_H

#include "symbols/image.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* Subtract this from an address to get the address in the program's file. */
	uint64_t from_ns;
	struct image *program; /* Borrowed; NULL if unknown. */
};

/* A point in a log's history.  Times can be equal, so a position in the log settles ties. */
struct log_moment {
	uint64_t time_ns;
	size_t position; /* A mapping made at time_ns counts only if it comes before this. */
};

/* NULL is the empty log.  Adding returns the log, and invalidates all pointers into it. */
struct mapping_log *mapping_log_add(struct mapping_log *log, const struct mapping *mapping);
void mapping_log_destroy(struct mapping_log *log);
size_t mapping_log_size(const struct mapping_log *log);

/*
 * The newest mapping that held @address at @moment, or NULL.  Each step decrements *@steps, and the
 * search gives up at 0.  A log that is sorted by time takes a few hundred steps at most.
 */
const struct mapping *mapping_log_find(const struct mapping_log *log, uint64_t address,
				       struct log_moment moment, size_t *steps);

/* Each mapping that had been made by @moment, the newest first. */
void mapping_log_visit(const struct mapping_log *log, struct log_moment moment,
		       void (*visit)(void *context, const struct mapping *mapping), void *context);

#endif
