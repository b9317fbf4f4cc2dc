/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recorder's side of an inspected guest: samples go to the inspector, and processes come back.
 */
#ifndef XENOPROF_RECORDER_INSPECTION_H
#define XENOPROF_RECORDER_INSPECTION_H

#include "recorder/platform.h"
#include "recorder/provider.h"

struct inspection *inspection_create(struct platform *platform, struct backend *backend,
				     const struct domain *domain, const struct guest_kernel *kernel,
				     int notify_fd);

/* Call before the backend closes. */
void inspection_destroy(struct inspection *inspection);

/* Call for each batch, as soon as it has been drained.  @sysroot may be NULL. */
void inspection_add_batch(struct inspection *inspection, const struct batch *batch,
			  bool with_stacks, const char *sysroot);

void inspection_collect_results(struct inspection *inspection, uint64_t now_ns);

const struct provider *inspection_provider(const struct inspection *inspection);

/* Whether the start-up is over: samples now carry their tasks, or the inspection has failed. */
bool inspection_is_settled(const struct inspection *inspection);

/* Whether a new inspection would do better, for @kernel and a session that began at @since_ns. */
bool inspection_needs_restart(const struct inspection *inspection,
			      const struct guest_kernel *kernel, uint64_t since_ns);

/* Why the inspection has failed, with no remedy; or NULL. */
const char *inspection_failure(const struct inspection *inspection);

#endif
