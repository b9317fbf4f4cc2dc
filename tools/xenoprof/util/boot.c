// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/boot.h"

#include <sys/timex.h>
#include <time.h>

#include "util/moment.h"

static void *read_boot_id(void *unused G_GNUC_UNUSED)
{
	char *id;

	return g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL) ?
		       g_strstrip(id) :
		       NULL;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

struct clocks read_clocks(void)
{
	static GOnce boot_id = G_ONCE_INIT;
	int state = adjtimex(&(struct timex){});

	return (struct clocks){ .boot_id = g_once(&boot_id, read_boot_id, NULL),
				.uptime_ns = read_clock(CLOCK_BOOTTIME),
				.wall_ns = read_clock(CLOCK_REALTIME),
				.is_synchronized = state >= 0 && state != TIME_ERROR };
}
