/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A static build has its own C library, and would crash on loading the system's beside it. */
#ifndef XENOPROF_UTIL_STATIC_BUILD_H
#define XENOPROF_UTIL_STATIC_BUILD_H

#include <stdbool.h>

bool is_static_build(void);

#endif
