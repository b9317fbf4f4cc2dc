/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a perf.data to a session, in which the host and each of its KVM guests is a domain. */
#ifndef XENOPROF_IMPORT_PERF_IMPORT_H
#define XENOPROF_IMPORT_PERF_IMPORT_H

#include "import/perf_input.h"
#include "session/builder.h"

/* The caller finishes @builder.  The warnings are stored, and also added to @warnings. */
bool import_perf(const struct perf_input *input, struct builder *builder, GPtrArray *warnings,
		 GError **error);

#endif
