/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks the processes that an inspected guest's samples fall in, and no others.  A process that
 * has ended before the next scan stays unknown.
 */
#ifndef XENOPROF_INSPECT_CENSUS_H
#define XENOPROF_INSPECT_CENSUS_H

#include "inspect/code_map.h"
#include "inspect/sightings.h"

struct census *census_create(bool is_own_domain);
void census_destroy(struct census *census);

struct census_look {
	GTree *sightings;
	uint64_t now_ns; /* By the samples' clock. */
	bool with_stacks;

	/*
	 * The scan's results.  Names are stored in @texts, and programs last as long as the
	 * scanner.
	 */
	GArray *events;
	GStringChunk *texts;
	GPtrArray *programs; /* The programs whose tables must now be read. */
};

void census_look_init(struct census_look *look);
void census_look_clear(struct census_look *look);

/* Reads as many of the sampled processes as the view's budget allows. */
void census_take_look(struct census *census, struct linux_view *view, struct census_look *look);

#endif
