/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A short-lived cache of mappings of guests' pages, for the polling thread. */
#ifndef XENOPROF_BACKEND_POLL_PAGES_H
#define XENOPROF_BACKEND_POLL_PAGES_H

#include "host/host.h"

struct polled_space {
	uint32_t domid;
	uint64_t page_table;
	unsigned int levels;
};

struct poll_pages *poll_pages_create(struct host *host);
void poll_pages_destroy(struct poll_pages *pages);

/* The guest frame at @address, or 0. */
uint64_t find_polled_frame(struct poll_pages *pages, const struct polled_space *space,
			   uint64_t address);

/* Our mapping of the guest frame at @address, or NULL. */
const uint8_t *find_polled_page(struct poll_pages *pages, const struct polled_space *space,
				uint64_t address);

/* Drops old mappings, which would pin a dead guest's memory.  Invalidates all page pointers. */
void poll_pages_age(struct poll_pages *pages);

#endif
