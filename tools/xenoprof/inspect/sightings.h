/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one batch of samples has seen of a guest's processes. */
#ifndef XENOPROF_INSPECT_SIGHTINGS_H
#define XENOPROF_INSPECT_SIGHTINGS_H

#include "inspect/task_loads.h"
#include "inspect/tasks.h"

struct code_page {
	uint64_t address;
	uint64_t frame; /* That was there as the sample was taken; 0 if unknown. */
};

struct sighting {
	struct life_id id;
	struct task_place at;
	uint64_t first_ns, last_ns, samples;
	uint64_t root; /* The page table of its user code; 0 if none was hit. */
	GArray *pages; /* struct code_page, of that code.  One may come often. */
};

/* By their ids.  It owns them. */
GTree *sightings_create(void);

/* @recent is the result for the sample before, or NULL. */
struct sighting *add_sighting(GTree *sightings, struct sighting *recent,
			      const struct xenoprof2_sample *sample, const uint64_t *words,
			      uint64_t code_frame);

/* In the order of their first samples, each with its pages sorted.  The list borrows them. */
GPtrArray *list_sightings(GTree *sightings);

#endif
