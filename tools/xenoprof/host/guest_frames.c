// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/guest_frames.h"

#include <sys/mman.h>

#include "host/private.h"

bool host_read_frames(struct host *host, uint32_t domid, const uint64_t *frames, size_t count,
		      uint8_t *to)
{
	g_autofree int *errors = g_new(int, count);
	uint8_t *pages =
		xenforeignmemory_map(host->memory, domid, PROT_READ, count, frames, errors);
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
