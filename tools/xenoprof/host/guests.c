// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/guests.h"

#include <errno.h>
#include <sys/mman.h>

#include "arch/native.h"
#include "host/private.h"
#include "host/profiler.h"
#include "host/x86_context.h"

/* The first version of the ABI that can copy frames. */
#define COPYING_VERSION 2

int host_peek_vcpu(struct host *host, uint32_t domid, uint32_t vcpu, struct xenoprof2_peek *peek)
{
#if NATIVE_HAS_PV
	if (!host->profiler_version)
		return peek_at_context(host, domid, vcpu, peek);
#endif
	return profiler_peek(host, domid, vcpu, peek);
}

bool host_may_map(struct host *host, uint32_t domid)
{
	uint64_t all, pooled, unfilled;

	/* The call fails for a PV guest, which has no populate-on-demand frames. */
	return xc_domain_get_pod_target(host->control, domid, &all, &pooled, &unfilled) ||
	       unfilled <= pooled;
}

bool host_copies_frames(const struct host *host)
{
	return host->profiler_version >= COPYING_VERSION;
}

bool host_check_readable(struct host *host, uint32_t domid, GError **error)
{
	return host_copies_frames(host) || host_may_map(host, domid) ||
	       fail(error,
		    "its memory is populate-on-demand, and on this Xen mapping it could crash the guest");
}

/* Maps read-only and only during the copy, since a mapping pins a dead guest's memory. */
static bool read_by_mapping(struct host *host, uint32_t domid, const uint64_t *frames, size_t count,
			    uint8_t *to)
{
	g_autofree int *errors = g_new(int, count);
	uint8_t *pages = host_may_map(host, domid) ?
				 xenforeignmemory_map(host->memory, domid, PROT_READ, count, frames,
						      errors) :
				 NULL;
	bool is_whole = true;

	for (size_t i = 0; i < count; i++) {
		if (pages && !errors[i]) {
			memcpy(to + i * XC_PAGE_SIZE, pages + i * XC_PAGE_SIZE, XC_PAGE_SIZE);
		} else {
			memset(to + i * XC_PAGE_SIZE, 0, XC_PAGE_SIZE);
			is_whole = false;
		}
	}
	if (pages)
		xenforeignmemory_unmap(host->memory, pages, count);
	return is_whole;
}

bool host_read_frames(struct host *host, uint32_t domid, const uint64_t *frames, size_t count,
		      uint8_t *to)
{
	bool is_whole = true;

	if (!host_copies_frames(host))
		return read_by_mapping(host, domid, frames, count, to);
	for (size_t done = 0; done < count; done += XENOPROF2_MAX_FRAMES)
		is_whole &= profiler_read_frames(host, domid, frames + done,
						 MIN(count - done, XENOPROF2_MAX_FRAMES),
						 to + done * XC_PAGE_SIZE);
	return is_whole;
}

bool host_find_grant(struct host *host, uint32_t domid, uint32_t reference, uint64_t *frame_ret)
{
	bool is_v2 = xc_gnttab_get_version(host->control, domid) == 2;
	uint64_t offset = reference * (is_v2 ? sizeof(grant_entry_v2_t) : sizeof(grant_entry_v1_t));
	struct gnttab_query_size size = { .dom = domid };
	xenforeignmemory_resource_handle *table = NULL;
	const grant_entry_v1_t *v1;
	void *page = NULL;
	bool is_granted;

	/* Mapping a page beyond the end of the grant table would make the table grow. */
	if (!xc_gnttab_query_size(host->control, &size) && !size.status &&
	    offset / XC_PAGE_SIZE < size.nr_frames)
		table = xenforeignmemory_map_resource(
			host->memory, domid, XENMEM_resource_grant_table,
			XENMEM_resource_grant_table_id_shared, offset / XC_PAGE_SIZE, 1, &page,
			PROT_READ, 0);
	if (!table)
		return false;
	v1 = (const void *)((const uint8_t *)page + offset % XC_PAGE_SIZE);
	is_granted = (v1->flags & GTF_type_mask) == GTF_permit_access;
	*frame_ret = is_v2 ? ((const grant_entry_v2_t *)v1)->full_page.frame : v1->frame;
	xenforeignmemory_unmap_resource(host->memory, table);
	return is_granted;
}
