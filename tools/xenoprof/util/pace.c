// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/pace.h"

#include <time.h>

/* Sleep twice as long as the work took, so that it takes a third of a CPU. */
#define REST_FACTOR 2
#define MIN_WORK_US 20000

/* A guest's CPU time includes what Xen gave to others, so on a busy host it reads high. */
#define MAX_REST_US G_USEC_PER_SEC

static __thread struct pacer *own_pacer;

int64_t thread_time_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

void pacer_adopt_thread(struct pacer *pacer)
{
	own_pacer = pacer;
	pacer->paid_us = thread_time_us();
}

void pacer_set_urgent(struct pacer *pacer, bool is_urgent)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacer->lock);

	if (is_urgent && !pacer->is_urgent)
		g_cond_signal(&pacer->changed);
	pacer->is_urgent = is_urgent;
}

void pace(void)
{
	struct pacer *pacer = own_pacer;
	int64_t work_us = pacer ? thread_time_us() - pacer->paid_us : 0, until_us;

	if (work_us < MIN_WORK_US)
		return;
	pacer->paid_us += work_us;
	until_us = g_get_monotonic_time() + MIN(work_us * REST_FACTOR, MAX_REST_US);

	g_mutex_lock(&pacer->lock);
	while (!pacer->is_urgent && g_cond_wait_until(&pacer->changed, &pacer->lock, until_us))
		continue;
	g_mutex_unlock(&pacer->lock);
}
