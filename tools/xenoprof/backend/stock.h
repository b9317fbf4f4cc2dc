/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the backends for an unmodified Xen share.  A thread in dom0 takes their samples, and the
 * domains and their times come from Xen's scheduler.
 */
#ifndef XENOPROF_BACKEND_STOCK_H
#define XENOPROF_BACKEND_STOCK_H

#include "backend/backend.h"
#include "backend/holding.h"
#include "host/private.h"

struct stock_domain {
	uint32_t key, vcpus;
	xc_domaininfo_t info; /* As last seen. */
	bool is_wanted, is_gone;
	struct holding holding;

	uint64_t *vcpu_times; /* For poll: how much of each one's time has had its samples. */
	struct task_loads *task_loads; /* For poll too, while it is inspected. */
	bool is_active; /* For classic: its own kernel reads its samples. */
};

struct stock {
	struct backend backend;
	struct host *host;
	struct runstates *runstates; /* While it is open.  It is the main thread's. */

	/* Called with the lock held.  Returns the microseconds until the next call. */
	int64_t (*tick)(struct stock *stock);

	GMutex lock; /* Protects all below.  The thread holds it, except while it sleeps. */
	GPtrArray *domains; /* Also those that have gone since the last drain. */
	GPtrArray *new_domains;
	bool have_domains_changed; /* Those that are sampled.  The backend clears it. */
	bool has_lapsed; /* The backend sets it while it cannot sample. */
	size_t held_bytes;
	uint32_t idle_key;
	uint64_t asleep_ns, *idle_times; /* Since the last drain; and of each CPU, as last seen. */

	struct sampling sampling;
	GThread *thread; /* While it samples. */
	bool is_running;
	GCond wake;
};

/* One that is still being built cannot be sampled yet. */
static inline bool is_sampled(const struct stock_domain *domain)
{
	return domain->is_wanted && !domain->is_gone && domain->info.cpu_time;
}

static inline struct stock_domain *stock_domain_at(const struct stock *stock, size_t i)
{
	return stock->domains->pdata[i];
}

void stock_init(struct stock *stock, const struct backend_ops *ops, struct host *host);

/* Backends' operations. */
bool stock_open(struct backend *backend, GError **error);
void stock_close(struct backend *backend);
bool stock_make_room(struct backend *backend, const struct room *room, GError **error);
bool stock_drain(struct backend *backend, struct batch *batch, GError **error);
void stock_destroy(struct backend *backend);

#define STOCK_OPS                                                                                \
	.name = "stock", .open = stock_open, .close = stock_close, .make_room = stock_make_room, \
	.drain = stock_drain, .destroy = stock_destroy

/* Takes on new domains, notes those that have gone, and adds up their times. */
void stock_follow_domains(struct stock *stock);

/* Each start begins with this. */
bool stock_prepare(struct stock *stock, const struct sampling *sampling, GError **error);

/* Start and end the thread. */
void stock_run(struct stock *stock);
void stock_halt(struct stock *stock);

/* Fills in the domain and the time. */
void stock_put(struct stock *stock, struct stock_domain *domain, struct xenoprof2_sample *sample);

#endif
