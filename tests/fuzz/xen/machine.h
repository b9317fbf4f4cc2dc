/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state behind shim.h. */
#ifndef XENOPROF_TESTS_FUZZ_XEN_MACHINE_H
#define XENOPROF_TESTS_FUZZ_XEN_MACHINE_H

#include "shim.h"

#define NR_DOMAINS 4 /* The control domain, a PV guest, an HVM guest, and the idle domain. */
#define LENT_PAGES 32
#define OWN_PAGES 2

/* The address of every sample in Xen.  No guest may ever see it. */
#define XEN_SECRET 0xffff82d04badc0de

struct machine {
	struct domain domains[NR_DOMAINS];
	struct vcpu vcpus[NR_DOMAINS][MAX_VCPUS];
	struct page_info own[OWN_PAGES];
	uint8_t *lent; /* The pages lent to the classic guest, or NULL. */
	unsigned int successes_left; /* Counts down to one injected failure; 0 for never. */
	unsigned int mode; /* Of the next sample. */
	bool is_sampling, is_held;
};

extern struct machine machine;

void machine_boot(unsigned int extras);

/* Asserts that the profiler has given back all that it took. */
void machine_halt(void);

#endif
