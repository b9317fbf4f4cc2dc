/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The profiler's backend where Xen lacks it: a live patch is loaded for as long as it is needed. */
#ifndef XENOPROF_BACKEND_LIVE_PATCH_H
#define XENOPROF_BACKEND_LIVE_PATCH_H

#include "backend/backend.h"
#include "host/host.h"

struct backend *live_patch_backend_create(struct host *host);

#endif
