/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows Xen's trace buffers for "xenoprof exits". */
#ifndef XENOPROF_EXITS_TRACER_H
#define XENOPROF_EXITS_TRACER_H

#include "exits/summary.h"

/*
 * Returns once Xen traces.  The tracer fills @trace, and adds the domains that it meets to @known.
 * @options gets the TSC rate and the duration, which a file lacks.  @pages is 0 for the default.
 */
struct tracer *tracer_start(struct trace *trace, GPtrArray *known, struct summary_options *options,
			    uint32_t pages, GError **error);
void tracer_destroy(struct tracer *tracer);
typedef struct tracer Tracer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracer, tracer_destroy)

/* Runs until @stop_fd is readable, or for @seconds if that is not 0.  Then releases the buffers. */
bool tracer_run(struct tracer *tracer, int stop_fd, double seconds, GError **error);

#endif
