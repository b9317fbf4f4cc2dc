/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Trials of each source against work whose profile is known: this process's own. */
#ifndef XENOPROF_RECORD_SELF_TEST_H
#define XENOPROF_RECORD_SELF_TEST_H

#include "record/source.h"

/* Each passes or fails, and sets @finding_ret to what it measured or to what went wrong. */

/* Three functions that take 50, 30 and 20% of the time are reported so. */
bool try_split(struct host *host, const char *source, char **finding_ret);

/* Two counters with periods of 1:3 sample 3:1, and agree on the cycles. */
bool try_two_counters(struct host *host, char **finding_ret);

/* Whether this Xen answers what polling asks. */
bool try_polling(struct host *host, char **finding_ret);

#endif
