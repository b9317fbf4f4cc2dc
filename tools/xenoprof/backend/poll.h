/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asking Xen for the vCPUs' registers, which any Xen allows. */
#ifndef XENOPROF_BACKEND_POLL_H
#define XENOPROF_BACKEND_POLL_H

#include "backend/backend.h"
#include "host/host.h"

extern const struct backend_ops poll_backend;

struct backend *poll_backend_create(struct host *host);

#endif
