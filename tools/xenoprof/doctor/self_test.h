/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Trials of each source against work whose profile is known: this process's own. */
#ifndef XENOPROF_DOCTOR_SELF_TEST_H
#define XENOPROF_DOCTOR_SELF_TEST_H

#include "host/host.h"

/* A trial is put off if other subscribers hold what it needs. */
enum verdict { TRIAL_PASSED, TRIAL_FAILED, TRIAL_PUT_OFF };

/* Each sets @finding_ret to what it measured, or to what went wrong. */

/* Checks that three functions which take 50, 30 and 20% of the time are reported so. */
enum verdict try_split(struct host *host, const char *source, char **finding_ret);

/* Checks that two counters with periods of 1:3 sample 3:1, and agree on the cycles. */
enum verdict try_two_counters(struct host *host, const char *source, char **finding_ret);

/*
 * Checks that the meter gives a plausible clock rate and, with a second counter, a plausible IPC.
 */
enum verdict try_counting(bool with_instructions, char **finding_ret);

/* Checks that this Xen gives the guests' registers, as polling needs. */
enum verdict try_polling(struct host *host, char **finding_ret);

#endif
