/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Getting hold of Xen's one profiling session, and of the buffers in it. */
#ifndef XENOPROF_RECORD_CLAIM_H
#define XENOPROF_RECORD_CLAIM_H

#include "host/profiler.h"
#include "record/selection.h"

/* It is held until @host is closed. */
bool claim_profiler(struct host *host, GError **error);

/* Opens the session.  Domains that @selection does not want get no rings; NULL wants all. */
bool open_all_buffers(struct host *host, const struct selection *selection, uint32_t ring_pages,
		      GError **error);

/* Maps the buffer after those seen so far.  If there is none, its memory is NULL. */
bool map_next_buffer(struct host *host, uint64_t *next_id, struct mapped_buffer *buffer,
		     GError **error);

struct domain *domain_of_buffer(struct host *host, const struct mapped_buffer *buffer,
				uint32_t key);

#endif
