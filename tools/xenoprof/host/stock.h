/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Profiling on a Xen that has no profiler of ours.  A thread in dom0 takes the
 * samples, and this serves the profiler's operations from buffers of the same
 * layout, so the collector need not know.
 */
#ifndef XENOPROF_HOST_STOCK_H
#define XENOPROF_HOST_STOCK_H

#include "host/private.h"
#include "host/profiler.h"

struct stock_domain {
	struct mapped_buffer buffer;
	bool is_wanted;
	bool is_active; /* Its own kernel reads its samples, by the classic protocol. */
	xc_domaininfo_t info; /* As last seen. */
	uint64_t *vcpu_times; /* How much of each one's time has had its samples. */
};

struct stock {
	struct host *host;
	struct xenoprof2_stacks stacks;
	struct xenoprof2_events events;
	uint32_t rate;
	uint32_t cpu_khz; /* Once the counters have been described. */

	GMutex lock; /* Protects all below.  The thread holds it but while it sleeps. */
	GPtrArray *domains; /* Those that live. */
	GPtrArray *buffers; /* In order of id; of dead domains too. */
	struct stock_domain *idle;
	uint64_t last_id;
	uint64_t *idle_times; /* Of each CPU, as last seen. */
	uint32_t ring_pages;

	const struct stock_source *source;
	void *source_state;
	uint32_t source_id;
	bool has_lapsed;
	GThread *thread;
	GCond wake;
};

/* Each int result is 0 or -errno. */
struct stock_source {
	int (*start)(struct stock *stock);
	/* Returns the microseconds until the next. */
	int64_t (*tick)(struct stock *stock);
	void (*stop)(struct stock *stock);
	/* If not NULL, it is called after each look at the domains and their times. */
	int (*follow)(struct stock *stock, bool have_domains_changed);
};

extern const struct stock_source poll_source, classic_source;

/* Tries the classic profiler out. */
void classic_describe(struct stock *stock, struct xenoprof2_pmu *pmu);

/* Stops what a collector that was killed has left running. */
void classic_clean_up(struct host *host);

int poll_peek(struct host *host, struct xenoprof2_peek *peek);

int stock_call(struct stock *stock, unsigned int op, void *argument);
int stock_map_buffer(struct stock *stock, uint64_t id, struct mapped_buffer *buffer);
void stock_destroy(struct stock *stock);

static inline struct stock_domain *stock_domain_at(const struct stock *stock, size_t i)
{
	return stock->domains->pdata[i];
}

/* The buffers and their rings, in stock_domains.c. */
struct stock_domain *stock_attach(struct stock *stock, const xc_domaininfo_t *info,
				  uint32_t ring_pages);
void stock_domain_destroy(void *domain);

/* Takes on new domains, closes dead ones and adds up their times.  Returns whether any came or
 * went. */
bool stock_follow_domains(struct stock *stock);

/* Fills in the domain and the time. */
void stock_put(struct stock_domain *domain, struct xenoprof2_sample *sample);
void stock_lose(struct stock_domain *domain, uint32_t vcpu, uint64_t count);

#endif
