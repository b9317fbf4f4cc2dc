/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A backend takes samples from the host: through our profiler in Xen, through the classic one, or
 * by polling.  It has one or more sources, and tells what each can do by bits.
 */
#ifndef XENOPROF_BACKEND_BACKEND_H
#define XENOPROF_BACKEND_BACKEND_H

#include "backend/batch.h"
#include "inspect/task_loads.h"

enum source_trait {
	SOURCE_TAKES_STACKS = 1 << 0,
	SOURCE_ON_REQUEST = 1 << 1, /* It can harm the host, so "auto" does not take it. */
	SOURCE_OWES_RATE = 1 << 2, /* Its batches tell when it falls far short of its rate. */
	SOURCE_IS_TIMED = 1 << 3, /* Its samples do not tell the time, so that comes with them. */
};

struct source {
	const char *name;
	uint32_t id; /* For its backend. */
	unsigned int capabilities; /* What it can see, as a session stores it. */
	unsigned int traits;
	uint64_t min_period, max_period; /* If it counts events. */
	const char *absence; /* Why a host that has the backend may lack it. */
};

static inline bool counts_events(const struct source *source)
{
	return source->capabilities >> COUNTS_EVENTS & 1;
}

/* How much room the samples need between two drains, and whose they are. */
struct room {
	uint64_t bytes; /* For each vCPU. */
	bool is_exact; /* The user gave it, so it is not cut down to leave room for later domains.
			*/
	GHashTable *unwanted; /* The keys of the domains whose samples are only counted. */
};

enum guest_state {
	GUEST_SILENT,
	GUEST_LISTENS,
	GUEST_HAS_JOINED,
	GUEST_COPIES_SAMPLES, /* By the classic protocol, which tells us nothing. */
	GUEST_KEEPS_SAMPLES, /* Likewise, and we do not get them. */
};

typedef void message_visitor(void *context, struct cursor piece, bool is_first);

struct backend {
	const struct backend_ops *ops;
	int wake_fd; /* While it is open: readable when a drain is due early.  Or -1. */
};

enum presence {
	BACKEND_IS_HERE,
	BACKEND_IS_ABSENT,
	BACKEND_IS_UNUSABLE, /* It is installed, so the user must hear why another is taken. */
	BACKEND_IS_FORBIDDEN,
};

struct backend_ops {
	const char *name; /* As a session stores it. */
	const struct source *sources; /* The best first; the last has no name. */
	bool has_meter; /* It can count events for each domain, exactly. */
	bool has_agents;

	/* At any time; the other two once this has found it.  The error tells why it is not here.
	 */
	enum presence (*probe)(struct backend *backend, GError **error);
	bool (*has_source)(struct backend *backend, const struct source *source);
	void (*get_pmu)(struct backend *backend, struct xenoprof2_pmu *pmu); /* Or NULL. */

	/* The first batch then has the domains that are there. */
	bool (*open)(struct backend *backend, GError **error);
	void (*close)(struct backend *backend);

	/* Before the first start, and again whenever the needs change. */
	bool (*make_room)(struct backend *backend, const struct room *room, GError **error);

	/* It fails unless the source proves to work. */
	bool (*start)(struct backend *backend, const struct sampling *sampling, GError **error);
	void (*stop)(struct backend *backend);

	/* Copies all since the last drain into an empty batch, and waits for nothing. */
	bool (*drain)(struct backend *backend, struct batch *batch, GError **error);
	void (*acknowledge)(struct backend *backend); /* Its wake_fd, if it has one. */

	/*
	 * For active guests, and NULL without.  To invite again changes the terms; the result is 0
	 * or -errno.  Receiving takes about @limit bytes, and returns whether more wait.
	 */
	int (*invite)(struct backend *backend, uint32_t key, const struct xenoprof2_terms *terms,
		      enum guest_state *state_ret);
	bool (*receive)(struct backend *backend, uint32_t key, uint32_t limit,
			message_visitor *visit, void *context);
	void (*withdraw)(struct backend *backend, uint32_t key);

	/* Each is a struct device_ring.  They tell what the guest is blocked on.  It may be NULL.
	 */
	void (*set_device_rings)(struct backend *backend, uint32_t key, const GArray *rings);

	/* Samples then carry their tasks; with NULL, no longer.  It may be NULL itself. */
	bool (*set_task_loads)(struct backend *backend, uint32_t key,
			       const struct task_loads *loads);

	/* Nobody needs it now, so it gives back what a probe has put into Xen.  It may be NULL. */
	void (*rest)(struct backend *backend);

	void (*destroy)(struct backend *backend);
};

#endif
