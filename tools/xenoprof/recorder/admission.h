/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns requests into running subscriptions, one at a time, in steps that never block. */
#ifndef XENOPROF_RECORDER_ADMISSION_H
#define XENOPROF_RECORDER_ADMISSION_H

#include "recorder/arbiter.h"

/* Takes ownership of @subscription, whether or not it is admitted. */
void admit(struct arbiter *arbiter, struct subscription *subscription);

/*
 * Advances admission as far as it can now.  A subscription that cannot be served fails, with the
 * reason.
 */
void admission_work(struct arbiter *arbiter);

#endif
