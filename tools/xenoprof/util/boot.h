/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Time that nobody can set.  It counts from the machine's boot, and so is valid only within that
 * boot.
 */
#ifndef XENOPROF_UTIL_BOOT_H
#define XENOPROF_UTIL_BOOT_H

#include <stdbool.h>
#include <stdint.h>

/* Three clocks, read at once. */
struct clocks {
	const char *boot_id; /* NULL if it cannot be read. */
	int64_t uptime_ns, wall_ns;
	bool is_synchronized; /* The kernel has the wall clock from NTP or the like. */
};

struct clocks read_clocks(void);

#endif
