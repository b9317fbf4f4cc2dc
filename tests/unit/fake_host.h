/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A platform for the recorder, with a backend whose samples are known.  Of its two CPUs, the first
 * always runs the kernel of "web": alpha, beta and gamma for 50, 30 and 20%, called by outer.
 * The second runs "db" for a quarter of the time, in user space.  Time passes when a test says so.
 */
#ifndef XENOPROF_TESTS_UNIT_FAKE_HOST_H
#define XENOPROF_TESTS_UNIT_FAKE_HOST_H

#include "recorder/platform.h"

#define FAKE_KHZ 1000000
#define FAKE_COUNTERS 2

struct fake_host {
	struct platform platform;
	struct backend backend, harmful, *backends[3];

	/* A test sets these. */
	_Atomic bool has_private_counters, starves_first_timer, holds_symbols, is_silent;
	_Atomic unsigned int refusals; /* This many of the next starts fail. */
	_Atomic uint64_t skipped_ns, losses;
	_Atomic uint64_t next_drain_us; /* The next drain takes this long. */
	_Atomic bool runs_xen; /* The first CPU then runs Xen for web, two calls deep. */
	const char *_Atomic name_of_web;

	/* A test reads these. */
	_Atomic bool is_open, is_running;
	_Atomic unsigned int rate, readings, clean_ups;

	struct sampling sampling;
	bool has_listed_domains;
	bool has_refused_events; /* Since the last drain. */
	uint32_t keys[4];
	uint64_t drained_ns, next_ns[XENOPROF2_MAX_EVENTS];
};

/* Only one fake host can exist at a time.  @cache_dir may be NULL. */
struct fake_host *fake_host_create(const char *cache_dir);
void fake_host_destroy(struct fake_host *host);

#endif
