/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory of the kernel that we run on, from /proc/kcore. */
#ifndef XENOPROF_OBSERVE_KCORE_H
#define XENOPROF_OBSERVE_KCORE_H

#include "symbols/guest_memory.h"

/* Returns NULL if /proc/kcore cannot be read, as under lockdown. */
struct guest_memory *kcore_open(void);

#endif
