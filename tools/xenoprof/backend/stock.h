/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the backends for a stock (unmodified) Xen share.  A thread in dom0 takes their samples, and
 * the domains and their times come from Xen's scheduler.
 */
#ifndef XENOPROF_BACKEND_STOCK_H
#define XENOPROF_BACKEND_STOCK_H

#include "backend/backend.h"
#include "backend/sample_queue.h"
#include "host/private.h"

struct stock_domain {
	uint32_t key, vcpus;
	xc_domaininfo_t info; /* As last seen. */
	bool is_wanted, is_gone;
	struct sample_queue queue;

	uint64_t *vcpu_times; /* For poll: each vCPU's CPU time at its last sample. */
	struct task_loads *task_loads; /* For poll, while the domain is inspected. */
	bool is_active; /* For classic: its own kernel reads its samples. */
};

struct stock {
	struct backend backend;
	struct host *host;
	struct runstates *runstates; /* While open.  Only the main thread uses it. */

	/* Called with the lock held.  Returns the microseconds until the next call. */
	int64_t (*tick)(struct stock *stock);

	GMutex lock; /* Protects all below.  The thread holds it, except while it sleeps. */
	GPtrArray *domains; /* Includes those that have gone since the last drain. */
	GPtrArray *new_domains;
	bool have_domains_changed; /* The set of sampled domains.  The backend clears this. */
	bool needs_restart; /* The backend sets it while it cannot sample. */
	size_t queued_bytes;
	uint32_t idle_key;
	/* Idle time since the last drain, and each CPU's total as last read. */
	uint64_t asleep_ns, *idle_times;

	struct sampling sampling;
	GThread *thread; /* Exists while sampling. */
	bool is_running;
	GCond wake;
};

/* A domain that is still being built has no CPU time, and cannot be sampled yet. */
static inline bool is_sampled(const struct stock_domain *domain)
{
	return domain->is_wanted && !domain->is_gone && domain->info.cpu_time;
}

static inline struct stock_domain *stock_domain_at(const struct stock *stock, size_t i)
{
	return stock->domains->pdata[i];
}

void stock_init(struct stock *stock, const struct backend_ops *ops, struct host *host);

/* Operations for struct backend_ops. */
bool stock_open(struct backend *backend, GError **error);
void stock_close(struct backend *backend);
bool stock_make_room(struct backend *backend, const struct room *room, GError **error);
bool stock_drain(struct backend *backend, struct batch *batch, GError **error);
void stock_destroy(struct backend *backend);

#define STOCK_OPS                                                                                \
	.name = "stock", .open = stock_open, .close = stock_close, .make_room = stock_make_room, \
	.drain = stock_drain, .destroy = stock_destroy

/* Adds new domains, marks those that have gone, and adds up the domains' CPU times. */
void stock_follow_domains(struct stock *stock);

/* Call this first in each start(). */
bool stock_prepare(struct stock *stock, const struct sampling *sampling, GError **error);

/* Start and end the thread. */
void stock_run(struct stock *stock);
void stock_halt(struct stock *stock);

/* Fills in the sample's domain and time, and queues the sample. */
void stock_put(struct stock *stock, struct stock_domain *domain, struct xenoprof2_sample *sample);

#endif
