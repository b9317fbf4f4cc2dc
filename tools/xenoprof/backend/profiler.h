/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our profiler in Xen, through its hypercall and its rings. */
#ifndef XENOPROF_BACKEND_PROFILER_H
#define XENOPROF_BACKEND_PROFILER_H

#include "backend/backend.h"
#include "host/host.h"

extern const struct backend_ops profiler_backend;

struct backend *profiler_backend_create(struct host *host);

#endif
