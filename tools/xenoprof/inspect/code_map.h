/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One process's executable mappings, and how they change from one scan to the next. */
#ifndef XENOPROF_INSPECT_CODE_MAP_H
#define XENOPROF_INSPECT_CODE_MAP_H

#include "inspect/programs.h"
#include "inspect/sampled_processes.h"
#include "session/processes.h"

struct mapped_code {
	struct vma vma;
	struct guest_program *program; /* Or NULL. */
	/* Other code was mapped here, so this mapping names no sample for this many more scans. */
	unsigned int unstable_scans;
};

/* Returns an array of struct mapped_code, sorted by address; or NULL if it cannot be read now. */
GArray *read_code_map(struct linux_view *view, struct guest_programs *programs, uint64_t mm);

static inline struct mapped_code *mapped_code_at(const GArray *map, size_t i)
{
	return &g_array_index(map, struct mapped_code, i);
}

/* @map may be NULL.  Returns NULL if no code is mapped at @address. */
struct mapped_code *find_mapped_code(const GArray *map, uint64_t address);

bool is_still_mapped(struct linux_view *view, uint64_t mm, const struct mapped_code *code);

/*
 * Libraries can take turns at one address between two scans, so a sample counts for a mapping only
 * if it was in the frame that is mapped there now.  Returns whether all samples were.  A mapping
 * with a sample that was not is marked unstable in @map, which may be NULL.
 */
bool check_code_frames(struct linux_view *view, GArray *map, const struct sampled_process *sampled);

/* The time between two scans, during which the mappings changed. */
struct scan_interval {
	uint32_t pid;
	uint64_t from_ns; /* The previous scan. */
	uint64_t first_sample_ns; /* The first sample that the previous scan did not check. */
};

/*
 * Appends process events for the differences, and sets unstable_scans in @new.  @old may be NULL.
 */
void compare_code_maps(const GArray *old, GArray *new, struct scan_interval interval,
		       GArray *events);

#endif
