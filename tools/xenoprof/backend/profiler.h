/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our profiler in Xen, through its hypercall and its rings. */
#ifndef XENOPROF_BACKEND_PROFILER_H
#define XENOPROF_BACKEND_PROFILER_H

#include "arch/native.h"
#include "backend/backend.h"
#include "host/host.h"
#include "session/info.h"

#define TIMER_TRAITS (SOURCE_TAKES_STACKS | SOURCE_REPORTS_STARVATION)

#define COUNTERS_SOURCE(more_traits, absence)                                                 \
	{                                                                                     \
		"counters", XENOPROF2_SOURCE_COUNTERS,                                        \
			COUNTERS_CAPABILITIES & ~(!NATIVE_HAS_NMI << SEES_IRQS_OFF),          \
			TIMER_TRAITS | SOURCE_IS_TIMED | (more_traits), XENOPROF2_MIN_PERIOD, \
			XENOPROF2_MAX_PERIOD, absence                                         \
	}
#define NMI_TIMER_SOURCE                                                                          \
	{                                                                                         \
		"nmi-timer", XENOPROF2_SOURCE_NMI_TIMER, NMI_TIMER_CAPABILITIES, TIMER_TRAITS,    \
			.absence = NATIVE_HAS_NMI ? "it needs two CPUs online" : "Arm has no NMI" \
	}

struct profiler {
	struct backend backend;
	struct host *host;
	struct buffers *buffers; /* buffers and runstates exist while the backend is open. */
	struct runstates *runstates;
	bool is_running;
	struct sampling sampling; /* The settings of the last start. */
	const struct source *proven;
	uint64_t ticks; /* As of the last drain. */
};

/* The operations for a built-in profiler.  The live patch's backend starts from a copy of them. */
extern const struct backend_ops profiler_backend;

void profiler_init(struct profiler *profiler, const struct backend_ops *ops, struct host *host);
struct backend *profiler_backend_create(struct host *host);

#endif
