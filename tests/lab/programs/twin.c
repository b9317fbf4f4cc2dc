// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Built twice, with its one function under two names at the same address.  It
 * prints its pid, and spins for the milliseconds that it is given.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

#ifndef TWIN
#define TWIN twin
#endif
#define DEFINE_TWIN(name) DEFINE_SPINNER(name)

DEFINE_TWIN(TWIN)

static long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
	long end = milliseconds() + (argc > 1 ? atol(argv[1]) : 1000000);

	printf("%d %s\n", getpid(), argv[0]);
	fflush(stdout);
	while (milliseconds() < end)
		TWIN(SLICE_CYCLES);
	return 0;
}
