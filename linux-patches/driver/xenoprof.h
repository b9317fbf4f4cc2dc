/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _XEN_XENOPROF_DRIVER_H
#define _XEN_XENOPROF_DRIVER_H

#include <linux/tracepoint.h>

#include <xen/interface/xenoprof2.h>

/* Returns NULL if this kernel has no tracepoint of that name. */
struct tracepoint *xenoprof_find_tracepoint(const char *name);

/* The entry that Xen reads for this CPU, or NULL.  Valid only while a recording is joined. */
struct xenoprof2_task *xenoprof_this_cpu_slot(void);

#if defined(CONFIG_NET) && defined(CONFIG_BLOCK)
int xenoprof_backends_start(void);
void xenoprof_backends_stop(void);
#else
static inline int xenoprof_backends_start(void)
{
	return 0;
}

static inline void xenoprof_backends_stop(void)
{
}
#endif

#endif
