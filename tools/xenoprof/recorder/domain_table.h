/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's table of the host's domains, with their names, devices, agents and inspections. */
#ifndef XENOPROF_RECORDER_DOMAIN_TABLE_H
#define XENOPROF_RECORDER_DOMAIN_TABLE_H

#include "recorder/guest_link.h"
#include "recorder/inspection.h"
#include "recorder/symbol_watch.h"

/* What all subscribers together ask of one domain. */
struct needs {
	bool wants_samples;
	bool is_invited; /* By a session that has not ended. */
	uint64_t invited_ns; /* When the latest such session began. */
	bool is_awaited; /* A session that has ended waits for the domain's agent. */
	bool is_urgent; /* Somebody waits for the domain's agent. */
	bool is_watched; /* By a live view. */
	bool may_keep_samples; /* The user named the source. */
	bool wants_rules, wants_kernel;

	/* For an inspection; set once the domain's kernel has been found. */
	bool is_inspected, has_inspected_stacks;
	struct guest_kernel inspected_kernel;
	const char *sysroot; /* Interned, as its subscriber may go; or NULL. */
	uint64_t inspected_ns; /* When the latest session that inspects the domain began. */
};

struct host_domain {
	struct domain *domain; /* With the backend's key. */
	bool is_named; /* Its name has been read, or it can have none. */
	unsigned int renamings;
	bool is_denied; /* XSM keeps its samples from us. */
	bool is_gone; /* The domain has gone, and all its samples have been passed on. */
	struct guest_link *link; /* While it is invited. */
	struct inspection *inspection; /* While it is inspected. */
	struct devices *devices; /* Or NULL. */
	bool are_rings_set; /* The backend has been given the devices' rings. */
	const struct host_domain *target; /* For a stub domain: the guest that it emulates for. */
	struct scheduling scheduling; /* time_ns is by the backend's clock, and 0 until read. */
	struct needs needs;
	int had_room; /* needs.wants_samples as last given to the backend; -1 before that. */
	unsigned int users;
};

struct domain_table {
	struct platform *platform;
	struct symbol_watch *watch;
	GPtrArray *all; /* A domain that has gone stays until it has no users. */
	GHashTable *by_key;
	/* Only the guests that exist.  by_helper is keyed by the pid of a struct helper. */
	GHashTable *by_domid, *by_helper;
	uint64_t version; /* Rises when a domain is added or renamed. */
	struct own_agent *own_agent; /* While our own domain is invited, if it has the driver. */
	bool has_own_samples; /* Since own_agent's last step. */
	uint64_t own_step_ns;
	bool is_swept; /* The kernel cache has no entries for domains that have gone. */
};

void domain_table_init(struct domain_table *domains, struct platform *platform);
void domain_table_deinit(struct domain_table *domains);

/* Takes the new domains and scheduler settings from the batch, and gives it to the inspections. */
void domain_table_update(struct domain_table *domains, struct batch *batch);
void domain_table_note_gone(struct domain_table *domains, struct host_domain *host_domain);

/* Call before the backend closes.  No domain may have a user. */
void domain_table_clear(struct domain_table *domains);

static inline struct host_domain *host_domain_at(const struct domain_table *domains, size_t i)
{
	return domains->all->pdata[i];
}

static inline struct host_domain *find_host_domain(const struct domain_table *domains, uint32_t key)
{
	return g_hash_table_lookup(domains->by_key, GUINT_TO_POINTER(key));
}

static inline struct host_domain *find_guest(const struct domain_table *domains, uint32_t domid)
{
	return g_hash_table_lookup(domains->by_domid, GUINT_TO_POINTER(domid));
}

static inline bool is_own_domain(const struct domain_table *domains,
				 const struct host_domain *host_domain)
{
	return host_domain->domain->domid == domains->platform->own_domid;
}

/*
 * The domains that exist, except Xen's idle and unattached pseudo-domains.  The list borrows them.
 */
GPtrArray *domain_table_list_guests(const struct domain_table *domains);

/* Call when names or devices in xenstore have changed. */
void domain_table_follow_store(struct domain_table *domains);
bool domain_table_is_named(const struct domain_table *domains);

/*
 * Starts and ends invitations and inspections as each domain's needs say, and frees gone domains.
 */
void domain_table_meet_needs(struct domain_table *domains, struct backend *backend,
			     struct xenoprof2_terms invitation, uint64_t now_ns);

/* Reads from the agents and the inspections.  Returns whether more is waiting. */
bool domain_table_poll_providers(struct domain_table *domains, uint64_t now_ns);

/* Whether our own agent is still listing this domain's processes, and is worth waiting for. */
bool domain_table_awaits_own_agent(const struct domain_table *domains);

/* Unless @is_urgent, wakes the agent only if our domain has new samples, or after a long sleep. */
void domain_table_step_own_agent(struct domain_table *domains, bool is_urgent, uint64_t now_ns);

/* Why an invited guest is not taking part, or NULL. */
char *host_domain_warning(const struct domain_table *domains,
			  const struct host_domain *host_domain);

#endif
