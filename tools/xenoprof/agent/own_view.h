/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's recording of itself, from its own copy of the samples that Xen takes for dom0. */
#ifndef XENOPROF_AGENT_OWN_VIEW_H
#define XENOPROF_AGENT_OWN_VIEW_H

#include <stdint.h>

#include "session/store.h"

/* Returns once samples are being stored.  If it fails, no session has been touched. */
struct own_view *own_view_start(struct session_name session, GError **error);
void own_view_destroy(struct own_view *view);

typedef struct own_view OwnView;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnView, own_view_destroy)

const struct draft *own_view_draft(const struct own_view *view);

struct own_totals {
	uint64_t samples, lost, elapsed_ns;
	bool was_ended; /* dom0 ended the recording. */
};

/* Runs until @stop_fd is readable, for @seconds if that is not 0, or until dom0 stops. */
bool own_view_run(struct own_view *view, int stop_fd, double seconds, struct own_totals *totals_ret,
		  GError **error);

#endif
