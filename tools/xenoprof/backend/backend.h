/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A backend takes samples from the host: through our profiler in Xen, through the classic xenoprof,
 * or by polling.  Each backend has one or more sources, whose bits say what they can do.
 */
#ifndef XENOPROF_BACKEND_BACKEND_H
#define XENOPROF_BACKEND_BACKEND_H

#include "backend/batch.h"
#include "inspect/task_loads.h"

enum source_trait {
	SOURCE_TAKES_STACKS = 1 << 0,
	SOURCE_ON_REQUEST = 1 << 1, /* It can harm the host, so "auto" never picks it. */
	SOURCE_REPORTS_STARVATION = 1 << 2, /* Its batches say when it is far below its rate. */
	/* Its counts include awake and asleep time, which its samples do not measure. */
	SOURCE_IS_TIMED = 1 << 3,
};

struct source {
	const char *name;
	uint32_t id; /* Private to the backend. */
	unsigned int capabilities; /* What it can see, as a session stores it. */
	unsigned int traits;
	uint64_t min_period, max_period; /* Only for a source that counts events. */
	const char *absence; /* Why a host that has the backend may lack it. */
};

static inline bool counts_events(const struct source *source)
{
	return source->capabilities >> COUNTS_EVENTS & 1;
}

/* How much buffer space the samples need between two drains, and which domains need none. */
struct room {
	uint64_t bytes; /* For each vCPU. */
	bool is_exact; /* The user gave the size, so it is not reduced for later domains. */
	GHashTable *unwanted; /* The keys of the domains whose samples are only counted. */
};

enum guest_state {
	GUEST_SILENT,
	GUEST_LISTENS,
	GUEST_HAS_JOINED,
	GUEST_COPIES_SAMPLES, /* By the classic protocol, which has no messages for us. */
	GUEST_KEEPS_SAMPLES, /* By the classic protocol, and we get no samples. */
};

typedef void message_visitor(void *context, struct cursor piece, bool is_first);

struct backend {
	const struct backend_ops *ops;
	int wake_fd; /* While open: readable when a drain is due early.  Or -1. */
};

enum presence {
	BACKEND_IS_HERE,
	BACKEND_IS_ABSENT,
	BACKEND_IS_UNUSABLE, /* Installed but broken, so the user is warned of the fallback. */
	BACKEND_IS_FORBIDDEN,
};

struct backend_ops {
	const char *name; /* As a session stores it. */
	const struct source *sources; /* The best first; the last has no name. */
	bool has_meter; /* It can count events for each domain, exactly. */
	bool has_agents;

	/*
	 * probe() may be called at any time, and its error says why the backend is not here.
	 * has_source() and get_pmu() need a successful probe() first.
	 */
	enum presence (*probe)(struct backend *backend, GError **error);
	bool (*has_source)(struct backend *backend, const struct source *source);
	void (*get_pmu)(struct backend *backend, struct xenoprof2_pmu *pmu); /* Or NULL. */

	/* The first batch after open() lists the existing domains. */
	bool (*open)(struct backend *backend, GError **error);
	void (*close)(struct backend *backend);

	/* Called before the first start(), and again whenever the needs change. */
	bool (*make_room)(struct backend *backend, const struct room *room, GError **error);

	/* Fails unless the source proves to work. */
	bool (*start)(struct backend *backend, const struct sampling *sampling, GError **error);
	void (*stop)(struct backend *backend);

	/* Copies everything since the last drain into an empty batch, and never waits. */
	bool (*drain)(struct backend *backend, struct batch *batch, GError **error);
	void (*acknowledge)(struct backend *backend); /* Resets wake_fd, if the backend has one. */

	/*
	 * These three are NULL unless the backend supports active guests.  invite() returns 0 or
	 * -errno, and a second call updates the invitation.  receive() reads about @limit bytes,
	 * and returns whether more are waiting.
	 */
	int (*invite)(struct backend *backend, uint32_t key,
		      const struct xenoprof2_terms *invitation, enum guest_state *state_ret);
	bool (*receive)(struct backend *backend, uint32_t key, uint32_t limit,
			message_visitor *visit, void *context);
	void (*withdraw)(struct backend *backend, uint32_t key);

	/* Optional.  Each struct device_ring in @rings can show what the guest is blocked on. */
	void (*set_device_rings)(struct backend *backend, uint32_t key, const GArray *rings);

	/* Optional.  Makes the domain's samples carry their tasks; NULL @loads turns that off. */
	bool (*set_task_loads)(struct backend *backend, uint32_t key,
			       const struct task_loads *loads);

	/* Optional.  Removes what probe() has loaded into Xen, once nobody needs the backend. */
	void (*unload)(struct backend *backend);

	void (*destroy)(struct backend *backend);
};

#endif
