/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the main thread is busy with, for the progress display.  Other threads' steps are ignored.
 */
#ifndef XENOPROF_UTIL_PROGRESS_H
#define XENOPROF_UTIL_PROGRESS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct step {
	const char *title; /* A constant; NULL between steps. */
	uint64_t done, total; /* total is 0 if it is unknown. */
};

/* Returns the enclosing step, which STEP() resumes at the end of its scope. */
struct step step_begin(const char *title, uint64_t total);
void step_resume(const struct step *outer);
#define STEP(title, total)                                                   \
	__attribute__((cleanup(step_resume))) const struct step outer_step = \
		step_begin(title, total)

void step_advance(uint64_t done);

/*
 * From now on, the calling thread's steps count.  @on_idle is called when the outermost step ends.
 */
void progress_follow(void (*on_idle)(void));

/* For any thread. */
struct step current_step(void);

#endif
