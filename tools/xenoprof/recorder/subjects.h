/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is running: the host's domains, with their names, devices and links to agents. */
#ifndef XENOPROF_RECORDER_SUBJECTS_H
#define XENOPROF_RECORDER_SUBJECTS_H

#include "recorder/guest_link.h"
#include "recorder/inspection.h"
#include "recorder/symbol_watch.h"

/* What all subscribers together ask of one domain. */
struct needs {
	bool wants_samples;
	bool is_invited; /* By a session that goes on. */
	uint64_t invited_ns; /* When the latest of those began. */
	bool is_awaited; /* A session that has ended waits for its agent. */
	bool is_urgent; /* Somebody waits for its agent. */
	bool is_watched; /* By a live view. */
	bool may_keep_samples; /* The user named the source. */
	bool wants_rules, wants_kernel;

	/* For an inspection, once its kernel has been found. */
	bool is_inspected, has_inspected_stacks;
	struct guest_kernel inspected_kernel;
	const char *sysroot; /* Interned, as its subscriber may go; or NULL. */
	uint64_t inspected_ns; /* When the latest session that wants it began. */
};

struct subject {
	struct domain *domain; /* With the backend's key. */
	bool is_named; /* Its name has been read, or it can have none. */
	unsigned int renamings;
	bool is_denied; /* XSM keeps its samples from us. */
	bool is_gone; /* And all of its samples have been passed on. */
	struct guest_link *link; /* While it is invited. */
	struct inspection *inspection; /* While it is inspected. */
	struct devices *devices; /* Or NULL. */
	bool are_rings_set; /* The backend has those of the devices. */
	const struct subject *target; /* If it is a stub domain: the guest that it emulates for. */
	struct scheduling scheduling; /* Its time is the backend's, and 0 until it has been read. */
	struct needs needs;
	int had_room; /* Whether the backend was told that its samples are wanted; -1 until it is
			 told. */
	unsigned int users;
};

struct subjects {
	struct platform *platform;
	struct symbol_watch *watch;
	GPtrArray *all; /* One that has gone stays until it has no users. */
	GHashTable *by_key;
	GHashTable *by_domid,
		*by_helper; /* Of the guests that are there; a helper goes by its pid. */
	uint64_t version; /* It rises when one is added or renamed. */
	struct own_agent *own_agent; /* While our own domain is invited, if it has the driver. */
	bool has_own_samples; /* Since that agent's last step. */
	uint64_t own_step_ns;
	bool is_swept; /* The cache has nothing of domains that have gone. */
};

void subjects_init(struct subjects *subjects, struct platform *platform);
void subjects_deinit(struct subjects *subjects);

/* Takes the new domains and the scheduler's settings out of the batch, and shows it to inspections.
 */
void subjects_take_news(struct subjects *subjects, struct batch *batch);
void subjects_note_gone(struct subjects *subjects, struct subject *subject);

/* Before their backend closes.  None may have a user. */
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

/* Those that are there, but for Xen's own two.  The list borrows them. */
GPtrArray *subjects_list_guests(const struct subjects *subjects);

/* When xenstore has news. */
void subjects_follow_store(struct subjects *subjects);
bool subjects_are_named(const struct subjects *subjects);

/* Invites and inspects guests, and lets them go, as their needs say, and forgets what has gone. */
void subjects_meet_needs(struct subjects *subjects, struct backend *backend,
			 struct xenoprof2_terms terms, uint64_t now_ns);

/* Returns whether more waits. */
bool subjects_hear_providers(struct subjects *subjects, uint64_t now_ns);

/* Whether it is still listing our own domain's processes, and may be waited for. */
bool subjects_await_own_agent(const struct subjects *subjects);

/* Unless @is_urgent, only if it has samples to tell of, or has not been woken for long. */
void subjects_step_own_agent(struct subjects *subjects, bool is_urgent, uint64_t now_ns);

/* Why an invited guest is not taking part, or NULL. */
char *subject_trouble(const struct subjects *subjects, const struct subject *subject);

#endif
