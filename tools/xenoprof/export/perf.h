/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A perf.data that an unmodified perf reads, with its symbols in a directory beside it. */
#ifndef XENOPROF_EXPORT_PERF_H
#define XENOPROF_EXPORT_PERF_H

#include "export/output.h"
#include "account/account.h"

#define PERF_SYMBOLS_SUFFIX ".symbols"

/*
 * Also publishes @output, since the file and its directory must both appear or neither.  What the
 * format could not hold is added to @warnings.
 */
bool publish_perf(struct output *output, const struct account *account, GPtrArray *warnings,
		  GError **error);

#endif
