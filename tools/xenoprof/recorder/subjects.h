/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's table of the host's domains, with their names, devices, agents and inspections. */
#ifndef XENOPROF_RECORDER_SUBJECTS_H
#define XENOPROF_RECORDER_SUBJECTS_H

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

struct subject {
	struct domain *domain; /* With the backend's key. */
	bool is_named; /* Its name has been read, or it can have none. */
	unsigned int renamings;
	bool is_denied; /* XSM keeps its samples from us. */
	bool is_gone; /* The domain has gone, and all its samples have been passed on. */
	struct guest_link *link; /* While it is invited. */
	struct inspection *inspection; /* While it is inspected. */
	struct devices *devices; /* Or NULL. */
	bool are_rings_set; /* The backend has been given the devices' rings. */
	const struct subject *target; /* For a stub domain: the guest that it emulates for. */
	struct scheduling scheduling; /* time_ns is by the backend's clock, and 0 until read. */
	struct needs needs;
	int had_room; /* needs.wants_samples as last given to the backend; -1 before that. */
	unsigned int users;
};

struct subjects {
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

void subjects_init(struct subjects *subjects, struct platform *platform);
void subjects_deinit(struct subjects *subjects);

/* Takes the new domains and scheduler settings from the batch, and gives it to the inspections. */
void subjects_take_news(struct subjects *subjects, struct batch *batch);
void subjects_note_gone(struct subjects *subjects, struct subject *subject);

/* Call before the backend closes.  No domain may have a user. */
void subjects_empty(struct subjects *subjects);

static inline struct subject *subject_at(const struct subjects *subjects, size_t i)
{
	return subjects->all->pdata[i];
}

static inline struct subject *find_subject(const struct subjects *subjects, uint32_t key)
{
	return g_hash_table_lookup(subjects->by_key, GUINT_TO_POINTER(key));
}

static inline struct subject *find_guest(const struct subjects *subjects, uint32_t domid)
{
	return g_hash_table_lookup(subjects->by_domid, GUINT_TO_POINTER(domid));
}

static inline bool is_own_domain(const struct subjects *subjects, const struct subject *subject)
{
	return subject->domain->domid == subjects->platform->own_domid;
}

/*
 * The domains that exist, except Xen's idle and unattached pseudo-domains.  The list borrows them.
 */
GPtrArray *subjects_list_guests(const struct subjects *subjects);

/* Call when names or devices in xenstore have changed. */
void subjects_follow_store(struct subjects *subjects);
bool subjects_are_named(const struct subjects *subjects);

/*
 * Starts and ends invitations and inspections as each domain's needs say, and frees gone domains.
 */
void subjects_meet_needs(struct subjects *subjects, struct backend *backend,
			 struct xenoprof2_terms terms, uint64_t now_ns);

/* Reads from the agents and the inspections.  Returns whether more is waiting. */
bool subjects_hear_providers(struct subjects *subjects, uint64_t now_ns);

/* Whether our own agent is still listing this domain's processes, and is worth waiting for. */
bool subjects_await_own_agent(const struct subjects *subjects);

/* Unless @is_urgent, wakes the agent only if our domain has new samples, or after a long sleep. */
void subjects_step_own_agent(struct subjects *subjects, bool is_urgent, uint64_t now_ns);

/* Why an invited guest is not taking part, or NULL. */
char *subject_trouble(const struct subjects *subjects, const struct subject *subject);

#endif
