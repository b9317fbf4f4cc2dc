// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/provider.h"

#include "recorder/kernel.h"

#define PRUNE_SLACK 4096

void provider_close(struct provider *provider)
{
	if (!provider->is_open)
		return;
	process_table_apply(provider->processes,
			    &(struct process_event){ .change = PROCESSES_UNKNOWN,
						     .time_ns = provider->reported_until_ns + 1 });
	provider->is_open = false;
}

void provider_prune(struct provider *provider, uint64_t now_ns)
{
	if (!provider->processes || now_ns < KEEP_NS ||
	    process_table_size(provider->processes) <=
		    provider->pruned_size + provider->pruned_size / 4 + PRUNE_SLACK)
		return;
	process_table_prune(provider->processes, now_ns - KEEP_NS);
	provider->pruned_size = process_table_size(provider->processes);
}
