/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A domain's memory by its kernel's addresses, read from outside. */
#ifndef XENOPROF_RECORDER_DOMAIN_MEMORY_H
#define XENOPROF_RECORDER_DOMAIN_MEMORY_H

#include "host/host.h"
#include "symbols/guest_memory.h"
#include "xenoprof2.h"

/* At a vCPU that has begun to use paging. */
bool peek_at_domain(struct host *host, uint32_t domid, struct xenoprof2_peek *peek_ret);

/* The error has no remedy. */
struct guest_memory *open_domain_memory(struct host *host, uint32_t domid, bool is_pv,
					int64_t max_pages, uint64_t *syscall_entry_ret,
					GError **error);

#endif
