/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kind of machine this is. */
#ifndef XENOPROF_UTIL_MACHINE_H
#define XENOPROF_UTIL_MACHINE_H

enum machine { NO_XEN, XEN_GUEST, XEN_CONTROL_DOMAIN };

enum machine running_in(void);

#endif
