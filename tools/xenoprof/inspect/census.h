/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the processes that an inspected guest's samples fall in, and no others.  One that has
 * ended before it is looked at stays unknown.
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

	/* What it has found.  Names lie in @texts, and programs stay as long as the census. */
	GArray *events;
	GStringChunk *texts;
	GPtrArray *programs; /* Whose tables are now needed. */
};

void census_look_init(struct census_look *look);
void census_look_clear(struct census_look *look);

/* Does what the view's budget allows. */
void census_take_look(struct census *census, struct linux_view *view, struct census_look *look);

#endif
