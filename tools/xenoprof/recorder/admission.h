/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a request to a subscription that runs, one at a time, in steps that never wait. */
#ifndef XENOPROF_RECORDER_ADMISSION_H
#define XENOPROF_RECORDER_ADMISSION_H

#include "recorder/arbiter.h"

/* Takes the subscription, whatever comes of it. */
void admit(struct arbiter *arbiter, struct subscription *subscription);

/* Goes as far as it can now.  One that cannot be served gets the reason, and is over. */
void admission_work(struct arbiter *arbiter);

#endif
