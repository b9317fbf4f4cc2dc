/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a host needs for a full profile, besides a source, and the command that gets each. */
#ifndef XENOPROF_DOCTOR_NEEDS_H
#define XENOPROF_DOCTOR_NEEDS_H

#include "host/host.h"

struct need_finding {
	const char *title;
	bool is_met;
	char *text;
};

GArray *check_needs(struct host *host, bool has_profiler, const char *session_dir);

#endif
