// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/poll_pages.h"

#include <sys/mman.h>

#include "host/guests.h"
#include "host/private.h"
#include "symbols/guest_memory.h"

#define MAX_MAPPED 1024
#define MAPPED_FOR_US G_USEC_PER_SEC
#define DOMID_SHIFT 48

struct poll_pages {
	struct host *host;
	GHashTable *mapped; /* By domain and frame; NULL for a frame that cannot be mapped. */
	int64_t emptied_us;
	uint32_t domid; /* The domain of the current page-table walk. */
};

struct poll_pages *poll_pages_create(struct host *host)
{
	struct poll_pages pages = { host, .mapped = g_hash_table_new(NULL, NULL) };

	return g_memdup2(&pages, sizeof(pages));
}

static gboolean unmap(G_GNUC_UNUSED void *key, void *page, void *host)
{
	if (page)
		xenforeignmemory_unmap(((struct host *)host)->memory, page, 1);
	return true;
}

void poll_pages_destroy(struct poll_pages *pages)
{
	g_hash_table_foreach_remove(pages->mapped, unmap, pages->host);
	g_hash_table_unref(pages->mapped);
	g_free(pages);
}

void poll_pages_age(struct poll_pages *pages)
{
	size_t count = g_hash_table_size(pages->mapped);

	if (!count ||
	    (count < MAX_MAPPED && g_get_monotonic_time() < pages->emptied_us + MAPPED_FOR_US))
		return;
	g_hash_table_foreach_remove(pages->mapped, unmap, pages->host);
	pages->emptied_us = g_get_monotonic_time();
}

static const void *map_frame(void *context, uint64_t frame)
{
	struct poll_pages *pages = context;
	void *key = GSIZE_TO_POINTER((uint64_t)pages->domid << DOMID_SHIFT | frame), *page;

	if (!g_hash_table_lookup_extended(pages->mapped, key, NULL, &page)) {
		page = NULL;
		if (host_may_map(pages->host, pages->domid))
			page = xenforeignmemory_map(pages->host->memory, pages->domid, PROT_READ, 1,
						    &frame, NULL);
		g_hash_table_insert(pages->mapped, key, page);
	}
	return page;
}

uint64_t find_polled_frame(struct poll_pages *pages, const struct polled_space *space,
			   uint64_t address)
{
	pages->domid = space->domid;
	return guest_find_frame(map_frame, pages, space->page_table, space->levels, address);
}

const uint8_t *find_polled_page(struct poll_pages *pages, const struct polled_space *space,
				uint64_t address)
{
	uint64_t frame = find_polled_frame(pages, space, address);

	return frame ? map_frame(pages, frame) : NULL;
}
