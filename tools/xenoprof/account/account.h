/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures behind every view: rows, an entry for each domain, and warnings. */
#ifndef XENOPROF_ACCOUNT_ACCOUNT_H
#define XENOPROF_ACCOUNT_ACCOUNT_H

#include <stdio.h>

#include "account/filter.h"
#include "account/rows.h"
#include "account/stacks.h"

struct account_options {
	struct key_list by, order; /* Without keys, it has no rows. */
	bool has_default_keys; /* The user did not ask for them, so none is worth a warning. */
	bool reverse;
	const struct filter *filter;
	double threshold; /* In percent. */
	size_t limit; /* 0 for none. */
	bool hide_idle;
	const struct symbol_choices *symbols;

	bool with_stacks; /* To fill the table of stacks. */
	unsigned int details; /* What tells stacks apart, besides the keys. */
	unsigned int depth; /* The innermost frames to keep; 0 for all. */

	bool with_callgraph; /* It needs the stacks. */
	bool sorts_by_total;
	size_t call_limit; /* Of a function's callers, and its callees, in text; 0 for none. */
};

struct tally {
	uint64_t samples, lost, filtered, throttled;
	uint64_t taken; /* Xen's own count where the session has it, or else the sum. */
	uint64_t modes[NR_MODES];
	uint64_t unresolved[NR_MODES]; /* In user space, only in a known program. */
	uint64_t in_bare_modules; /* Which have no symbols. */
	uint64_t cut_short, cut_in_kernel; /* Stacks, not counting idle CPUs'. */
	double mode_weights[NR_MODES]; /* Of the first event that is shown. */
	double awake_ns, asleep_ns;
};

/* Lost ones too.  An imported count of those taken may be too low. */
static inline uint64_t busy_taken(const struct tally *tally)
{
	return tally->taken - MIN(tally->taken, tally->modes[MODE_IDLE]);
}

struct domain_entry {
	const struct domain *domain;
	struct tally tally;
	struct amount *amounts; /* By column; NULL if it has no samples. */
	bool is_shown;
};

struct account {
	struct session *session;
	const struct account_options *options;
	struct tally total;
	struct event_columns columns;
	GArray *entries; /* The busiest first. */
	struct row_set set;
	uint64_t matched; /* The samples that the filters let through. */
	size_t omitted_rows;
	GPtrArray *warnings;

	GArray *buckets;
	bool has_stacks; /* Whether the session has. */
	struct stack_table *stacks; /* Like the next, NULL unless it was asked for. */
	struct callgraph *graph;
};

struct account *account_create(struct session *session, const struct account_options *options,
			       GError **error);
void account_destroy(struct account *account);
typedef struct account Account;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Account, account_destroy)

/* What the buckets must keep apart, for rows with these keys. */
unsigned int key_details(const struct key_list *by);

/* Reads the session again, for the samples that pass the filter. */
void visit_selected_samples(const struct account *account, bucket_visitor *visit, void *context);

/* Views that have room for one event show the first. */
static inline bool is_of_first_event(const struct account *account, const struct stack *stack)
{
	return stack->leaf->key.event == account->columns.events[0];
}

static inline struct domain_entry *account_entry(const struct account *account, size_t i)
{
	return &g_array_index(account->entries, struct domain_entry, i);
}

static inline uint64_t all_unresolved(const struct tally *tally)
{
	return tally->unresolved[MODE_XEN] + tally->unresolved[MODE_KERNEL] +
	       tally->unresolved[MODE_USER];
}

static inline uint64_t busy_samples(const struct tally *tally)
{
	return tally->samples - tally->modes[MODE_IDLE];
}

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* Whether samples count events, and Xen measured the time apart from them. */
static inline bool is_metered(const struct account *account)
{
	return account->total.awake_ns > 0;
}

/* Whether there is more to tell of events than one column of percentages. */
static inline bool shows_events(const struct account *account)
{
	return (is_metered(account) && g_strcmp0(account->session->info.source, "poll")) ||
	       account->columns.count > 1;
}

/* How many CPUs were kept busy, on average, by a timer's @samples; negative if unknown. */
double cpus_worth(const struct account *account, uint64_t samples);

/* The same for @time_ns. */
static inline double cpus_for(const struct account *account, double time_ns)
{
	return time_ns / MAX(account->session->elapsed_ns, 1);
}

/* What the session's source cannot see, or NULL. */
const char *blind_spot(const struct session *session);

void add_warnings(struct account *account);

#endif
