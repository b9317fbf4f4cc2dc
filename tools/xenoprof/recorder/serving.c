// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/serving.h"

#define CLAIMED_DOMID 0xffff

static bool has_backend_in(const struct host_domain *guest, uint32_t domid)
{
	for (size_t i = 0; guest->devices && i < guest->devices->backends->len; i++)
		if (g_array_index(guest->devices->backends, uint32_t, i) == domid)
			return true;
	return false;
}

/*
 * A driver domain is a guest, and could blame any other guest.  So its claim counts only if that
 * guest names it as a back end.
 */
static struct served check_claim(const struct domain_table *domains,
				 const struct host_domain *worker, uint32_t claim)
{
	const struct host_domain *guest = find_guest(domains, claim & CLAIMED_DOMID);
	uint32_t kind = claim & ~CLAIMED_DOMID;

	if (!guest || (kind != XENOPROF2_SERVES_NETWORK && kind != XENOPROF2_SERVES_DISK) ||
	    !has_backend_in(guest, worker->domain->domid))
		return (struct served){};
	return (struct served){ guest,
				kind == XENOPROF2_SERVES_DISK ? SERVICE_DISK : SERVICE_NETWORK };
}

static struct served find_helper(const struct domain_table *domains, uint32_t pid)
{
	const struct host_domain *guest =
		g_hash_table_lookup(domains->by_helper, GUINT_TO_POINTER(pid));

	for (size_t i = 0; guest && i < guest->devices->helpers->len; i++) {
		const struct helper *helper =
			&g_array_index(guest->devices->helpers, struct helper, i);

		if (helper->pid == pid)
			return (struct served){ guest, helper->service };
	}
	return (struct served){};
}

struct served find_served(const struct domain_table *domains, const struct host_domain *worker,
			  uint32_t pid, uint32_t claim)
{
	struct served served = {};

	if (worker->target)
		return (struct served){ worker->target, SERVICE_DEVICE_MODEL };
	if (claim)
		served = check_claim(domains, worker, claim);
	else if (pid != UNKNOWN_ID && is_own_domain(domains, worker))
		served = find_helper(domains, pid);

	/* A stub domain's disks and network are there for its target. */
	if (served.guest && served.guest->target)
		served.guest = served.guest->target;
	return served.guest == worker ? (struct served){} : served;
}
