/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Limits background work to a small share of a CPU, so that it disturbs the host less. */
#ifndef XENOPROF_UTIL_PACE_H
#define XENOPROF_UTIL_PACE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it is ready for use. */
struct pacer {
	GMutex lock;
	GCond changed;
	bool is_urgent;
	int64_t paid_us; /* The thread's CPU time, as of its last sleep. */
};

/* From now on pace() makes the calling thread sleep.  In other threads it does nothing. */
void pacer_adopt_thread(struct pacer *pacer);

/* Any thread may call this.  While the work is urgent, pace() does not sleep. */
void pacer_set_urgent(struct pacer *pacer, bool is_urgent);

/* Long work calls this between its steps. */
void pace(void);

int64_t thread_time_us(void);

#endif
