/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Any number of samples like those of a recording.  The chance that the next is
 * new is the share of the recorded ones that came only once, and it never falls:
 * so the tail is longer than a real host's would be.
 */
#ifndef XENOPROF_BENCH_POPULATION_H
#define XENOPROF_BENCH_POPULATION_H

#include "session/reader.h"

struct guest {
	const struct domain *domain;
	GArray *samples;
	double novelty;
};

struct population {
	struct session *session;
	GArray *guests;
	GRand *random;
	struct frame frames[MAX_STACK_DEPTH]; /* Of the last sample. */
};

/* It exits on an error, and is never freed. */
struct population *population_read(const char *path);

/* Any @index will do: the recorded guests take turns. */
const struct guest *population_guest(const struct population *population, size_t index);

struct sample population_draw(struct population *population, const struct guest *guest);

#endif
