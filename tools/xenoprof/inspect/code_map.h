/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One process's executable mappings, from one look at them to the next. */
#ifndef XENOPROF_INSPECT_CODE_MAP_H
#define XENOPROF_INSPECT_CODE_MAP_H

#include "inspect/programs.h"
#include "inspect/sightings.h"
#include "session/processes.h"

struct mapped_code {
	struct vma vma;
	struct guest_program *program; /* Or NULL. */
	unsigned int
		doubts; /* Other code has been there, so it needs this many more looks to count. */
};

/* An array of those, by their addresses; or NULL if they cannot be read now. */
GArray *read_code_map(struct linux_view *view, struct guest_programs *programs, uint64_t mm);

static inline struct mapped_code *mapped_code_at(const GArray *map, size_t i)
{
	return &g_array_index(map, struct mapped_code, i);
}

/* @map may be NULL, like the result. */
struct mapped_code *find_mapped_code(const GArray *map, uint64_t address);

bool is_still_mapped(struct linux_view *view, uint64_t mm, const struct mapped_code *code);

/*
 * Libraries can take turns at one address between two looks, so a sample counts for a mapping only
 * if it was in the frame that is there now.  Returns whether all were.  Each mapping in @map,
 * which may be NULL, gets a doubt if one of its samples was not.
 */
bool check_code_frames(struct linux_view *view, GArray *map, const struct sighting *seen);

/* What changed did so at some time between two looks. */
struct look_interval {
	uint32_t pid;
	uint64_t from_ns; /* The look before. */
	uint64_t first_sample_ns; /* Of those that it did not check. */
};

/* Appends process events for the difference, and sets the doubts in @new.  @old may be NULL. */
void compare_code_maps(const GArray *old, GArray *new, struct look_interval interval,
		       GArray *events);

#endif
