// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/domain_memory.h"

#include "arch/native.h"
#include "host/guests.h"

/* vCPU 0 may be down. */
#define MAX_VCPUS_TRIED 4

struct domain_memory {
	struct guest_memory memory;
	struct host *host;
	uint32_t domid;
};

bool peek_at_domain(struct host *host, uint32_t domid, struct xenoprof2_peek *peek_ret)
{
	for (uint32_t vcpu = 0; vcpu < MAX_VCPUS_TRIED; vcpu++) {
		if (host_peek_vcpu(host, domid, vcpu, peek_ret))
			return false;
		if (peek_ret->paging_levels)
			return true;
	}
	return false;
}

static bool read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *to)
{
	const struct domain_memory *domain = context;

	return host_read_frames(domain->host, domain->domid, frames, count, to);
}

struct guest_memory *open_domain_memory(struct host *host, uint32_t domid, bool is_pv,
					int64_t max_pages, uint64_t *syscall_entry_ret,
					GError **error)
{
	struct domain_memory *domain;
	struct xenoprof2_peek peek;

	if (!peek_at_domain(host, domid, &peek))
		return fail_null(error, "it had not begun to use paging, or had gone");
	*syscall_entry_ret = peek.syscall_entry;
	if (peek.paging_levels < NATIVE_MIN_PAGING_LEVELS)
		return fail_null(error, NATIVE_OTHER_PAGING ", so its memory is not read");
	if (!host_check_readable(host, domid, error))
		return NULL;

	domain = g_new0(struct domain_memory, 1);
	domain->host = host;
	domain->domid = domid;
	domain->memory.read_frames = read_frames;
	domain->memory.context = domain;
	domain->memory.levels = peek.paging_levels;
	domain->memory.pages_left = max_pages;
	guest_set_root(&domain->memory, peek.page_table, !is_pv);
	return &domain->memory;
}
