// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine.h"

#include <glib.h>
#include <sys/resource.h>
#include <unistd.h>

#define FEATURE_DOM0 (1 << 11)

enum machine running_in(void)
{
	g_autofree char *type = NULL, *features = NULL;
	size_t size;

	if (!g_file_get_contents("/sys/hypervisor/type", &type, NULL, NULL) ||
	    !g_str_has_prefix(type, "xen"))
		return NO_XEN;
	/*
	 * If the features cannot be read, assume dom0, whose own checks will report what is wrong.
	 */
	if (!g_file_get_contents("/sys/hypervisor/properties/features", &features, &size, NULL) ||
	    size < 9)
		return XEN_CONTROL_DOMAIN;
	return g_ascii_strtoull(features + size - 9, NULL, 16) & FEATURE_DOM0 ? XEN_CONTROL_DOMAIN :
										XEN_GUEST;
}

uint64_t usable_memory(void)
{
	struct rlimit limit = { .rlim_cur = RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &limit);
	return MIN(limit.rlim_cur, (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}
