/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The classic xenoprof, which distributions' Xen has up to 4.21. */
#ifndef XENOPROF_BACKEND_CLASSIC_H
#define XENOPROF_BACKEND_CLASSIC_H

#include "backend/backend.h"
#include "host/host.h"

extern const struct backend_ops classic_backend;

struct backend *classic_backend_create(struct host *host);

#endif
