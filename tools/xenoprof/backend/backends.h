/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The list of all backends. */
#ifndef XENOPROF_BACKEND_BACKENDS_H
#define XENOPROF_BACKEND_BACKENDS_H

#include "backend/backend.h"
#include "host/host.h"

/* Returns all backends, the best first, and then NULL. */
struct backend **backends_create(struct host *host);
void backends_destroy(struct backend **backends);

/* Accepts "auto" too. */
bool check_source_name(const char *name, GError **error);

#endif
