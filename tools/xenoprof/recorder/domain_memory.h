/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a domain's memory from outside, by its kernel's virtual addresses. */
#ifndef XENOPROF_RECORDER_DOMAIN_MEMORY_H
#define XENOPROF_RECORDER_DOMAIN_MEMORY_H

#include "host/host.h"
#include "symbols/guest_memory.h"
#include "xenoprof2.h"

/* Like host_peek_vcpu(), for the first vCPU that has turned paging on. */
bool peek_at_domain(struct host *host, uint32_t domid, struct xenoprof2_peek *peek_ret);

/* The error has no remedy. */
struct guest_memory *open_domain_memory(struct host *host, uint32_t domid, bool is_pv,
					int64_t max_pages, uint64_t *syscall_entry_ret,
					GError **error);

#endif
