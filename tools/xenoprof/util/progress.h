/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the main thread is busy with, for whoever shows it.  Other threads' steps are ignored. */
#ifndef XENOPROF_UTIL_PROGRESS_H
#define XENOPROF_UTIL_PROGRESS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct step {
	const char *title; /* A constant; NULL between steps. */
	uint64_t done, total; /* The latter is 0 if it is unknown. */
};

/* Returns the step around it, which goes on once that variable is out of scope. */
struct step step_begin(const char *title, uint64_t total);
void step_resume(const struct step *outer);
#define STEP(title, total)                                                   \
	__attribute__((cleanup(step_resume))) const struct step outer_step = \
		step_begin(title, total)

void step_advance(uint64_t done);

/* From now on, the calling thread's steps count.  It calls @on_idle when the outermost ends. */
void progress_follow(void (*on_idle)(void));

/* For any thread. */
struct step current_step(void);

#endif
