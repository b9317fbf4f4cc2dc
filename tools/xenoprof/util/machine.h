/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kind of machine this is. */
#ifndef XENOPROF_UTIL_MACHINE_H
#define XENOPROF_UTIL_MACHINE_H

#include <stdint.h>

enum machine { NO_XEN, XEN_GUEST, XEN_CONTROL_DOMAIN };

enum machine running_in(void);

/* In bytes: the machine's, or the limit on our address space if that is less. */
uint64_t usable_memory(void);

#endif
