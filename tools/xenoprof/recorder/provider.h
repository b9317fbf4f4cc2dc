/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A provider is what reports a domain's processes: its agent, or an inspection of its memory. */
#ifndef XENOPROF_RECORDER_PROVIDER_H
#define XENOPROF_RECORDER_PROVIDER_H

#include "session/processes.h"

/* The limit on the processes and mappings that one provider has at a time. */
#define MAX_PROVIDED_ENTRIES (1 << 20)

struct provider {
	bool is_open; /* More may come. */
	uint64_t reported_until_ns;
	struct process_table *processes; /* NULL until the provider has begun. */
	uint64_t symbols_version; /* It rises when a program gets symbols. */
	size_t pruned_size;
};

/* Whether the provider has yet to report on the samples up to @time_ns.  @provider may be NULL. */
static inline bool provider_is_behind(const struct provider *provider, uint64_t time_ns)
{
	return provider && provider->is_open && provider->reported_until_ns < time_ns;
}

/* Marks all processes as unknown after reported_until_ns. */
void provider_close(struct provider *provider);

/* Forgets the processes that no sample can still need. */
void provider_prune(struct provider *provider, uint64_t now_ns);

#endif
