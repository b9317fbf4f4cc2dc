/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A member is one domain in one subscriber's session: its samples, its counts and its symbols. */
#ifndef XENOPROF_RECORDER_MEMBER_H
#define XENOPROF_RECORDER_MEMBER_H

#include "recorder/selection.h"
#include "recorder/sharing.h"
#include "recorder/stack_queue.h"
#include "recorder/domain_table.h"
#include "recorder/sent_processes.h"

/* What the members of a session have in common. */
struct session_setup {
	struct domain_table *domains;
	const struct request *request;
	struct demand *demand;
	struct selection *selection;
	struct symbol_choices *choices; /* Or NULL. */
	bool invites_self; /* Our own domain is invited; if not, it is inspected. */
	GHashTable *members; /* By the backend's key. */

	/* Set once the session has begun. */
	struct stream *stream;
	uint64_t epoch_ns;
	struct watched *xen; /* xen and xen_code are NULL if no symbols are wanted. */
	struct sent_code *xen_code;
	bool is_blocked; /* The subscriber does not read, so its samples are lost. */
	size_t queued_bytes; /* The size of all the members' stack queues. */
};

struct totals {
	uint64_t taken, stored, lost, filtered, throttled;
};

struct member {
	struct session_setup *setup;
	struct host_domain *host_domain;
	struct domain *domain; /* As the session has it, with its counts. */
	unsigned int renamings;
	bool is_inspected, is_named_for_inspection;
	bool is_wanted, is_invited, is_domain_sent, has_warned_of_denial, has_warned_of_fault,
		uses_agents_kernel;
	struct counts sent_counts;
	uint64_t sent_scheduling_ns;
	uint64_t stored;
	int64_t unexplained;
	double carry[NR_COUNTS];
	struct thinner thinners[XENOPROF2_MAX_EVENTS];

	struct watched *watched; /* NULL unless its symbols are wanted. */
	struct sent_code *code;
	struct sent_processes *processes;
	struct stack_queue stacks;
	uint64_t gone_ns; /* When its domain was seen to have gone, or 0. */
};

static inline struct member *find_member(const struct session_setup *setup, uint32_t backends_key)
{
	return g_hash_table_lookup(setup->members, GUINT_TO_POINTER(backends_key));
}

/* 0 if the session has no such domain. */
static inline uint32_t key_in_session(const struct session_setup *setup, uint32_t backends_key)
{
	const struct member *member = find_member(setup, backends_key);

	return member ? member->domain->key : 0;
}

struct member *member_create(struct session_setup *setup, struct host_domain *host_domain,
			     uint32_t key);
void member_destroy(struct member *member);

/*
 * Sends any changes to the domain's name and code.  Call it before member_take(),
 * member_add_counts() and member_work().
 */
void member_follow(struct member *member);

/*
 * A batch's records from @begin to @end, up to the time @until_ns.  With @sheds, guests' stacks are
 * not unwound.
 */
struct records {
	const struct batch *batch;
	uint32_t begin, end;
	uint64_t until_ns;
	bool sheds;
};

void member_take(struct member *member, const struct share *share, struct records records);

/* @fraction is the part of the batch's time that belongs to the session. */
void member_add_counts(struct member *member, const struct share *share,
		       const struct domain_delta *delta, double fraction);

/*
 * Sends the stacks and processes that have become known for earlier samples.  All samples up to
 * @taken_ns have been taken, and those up to @overdue_ns wait no longer.  Returns whether there is
 * more to do at once.
 */
bool member_work(struct member *member, uint64_t now_ns, uint64_t taken_ns, uint64_t overdue_ns);

/* Whether the batch should wait a moment, so that the domain's samples are stored with stacks. */
bool member_awaits_provider(const struct member *member, const struct batch *batch);

/* Whether the recording should not begin yet, since the domain's samples would have no tasks. */
bool member_awaits_inspection(const struct member *member);

/* Whether everything that samples up to @time_ns need has arrived, or is not worth more waiting. */
bool member_catch_up(struct member *member, uint64_t time_ns, uint64_t now_ns);

void member_put_counts(struct member *member);

/* Sends everything that is left, and the final counts. */
void member_finish(struct member *member);

void member_add_totals(const struct member *member, struct totals *totals);

/* A warning, or NULL. */
char *member_warning(const struct member *member);

#endif
