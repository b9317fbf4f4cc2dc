/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The figures behind every view: each domain's samples, losses and CPU time, the rows or
 * stacks that pass the filters, and warnings.  A view formats these, and computes none.
 */
#ifndef XENOPROF_ACCOUNT_ACCOUNT_H
#define XENOPROF_ACCOUNT_ACCOUNT_H

#include <stdio.h>

#include "account/backend_work.h"
#include "account/filter.h"
#include "account/rows.h"
#include "account/stacks.h"
#include "account/waits.h"

struct account_options {
	struct key_list by, order; /* Without keys, it has no rows. */
	bool has_default_keys; /* The user did not ask for them, so none is worth a warning. */
	bool splits_unnamed; /* User code of a domain without processes has a row for each address
				space. */
	bool reverse;
	const struct filter *filter;
	bool is_relative; /* Shares are of what passes the filter.  Only for an account without
			     rows. */
	double threshold; /* In percent. */
	size_t limit; /* 0 for none. */
	bool hide_idle; /* And the profiler's own rows, unless the filter names what to show. */
	double interval; /* In seconds, for the key "time"; 0 for one that suits the window. */
	const struct symbol_choices *symbols;

	bool with_stacks; /* To fill the table of stacks. */
	bool merges_names; /* In it, functions with the same name are one. */
	unsigned int details; /* What tells stacks apart, besides the keys. */
	unsigned int depth; /* The innermost frames to keep; 0 for all. */

	bool with_timeline; /* To count the stacks and the waits by steps of time too. */
	bool with_waits; /* To find what ran while a domain waited. */

	bool with_callgraph; /* It needs the stacks. */
	bool sorts_by_total;
	size_t call_limit; /* Of a function's callers, and its callees, in text; 0 for none. */
};

/* Counts of samples. */
struct tally {
	uint64_t samples, lost, filtered, throttled;
	uint64_t taken; /* Xen's own count where the session has it, or else the sum. */
	uint64_t modes[NR_MODES];
	uint64_t unresolved[NR_MODES]; /* In user space, only in a known program. */
	uint64_t in_bare_modules; /* Which have no symbols. */
	uint64_t cut_short, cut_in_kernel; /* Stacks, not counting idle CPUs'. */
	uint64_t untimed;
	uint64_t in_programs,
		nameless; /* But the profiler's.  The second have at most a stand-in. */
};

struct domain_entry {
	const struct domain *domain;
	struct tally tally;
	struct cpu_use use;
	struct amount *amounts; /* By column; NULL if it has no samples. */
	double mode_weights[MODE_IDLE]; /* Of the first event that is shown. */
	double backend_cpus; /* That other domains worked for it; NAN if unknown. */
	bool is_shown;
};

struct account {
	struct session *session;
	const struct account_options *options;
	struct tally total;
	struct ledger *ledger;
	struct vcpu_ledger *vcpus;
	struct waits *waits;
	struct dictionary *backend_work; /* Of struct backend_work. */
	GByteArray *
		chosen; /* By domain key: a bit for each of the filter's lists that lets it pass. */
	struct event_columns columns;
	GArray *entries; /* The busiest first. */
	struct row_set set;
	uint64_t matched; /* The samples that the filters let through. */
	size_t omitted_rows;
	bool hides_own_rows; /* Some have been left out. */
	GPtrArray *warnings;

	struct aggregate *aggregate;
	GArray *buckets; /* The aggregate's. */
	struct stack_filter *stack_filter;
	bool has_stacks; /* Whether the session has. */
	struct stack_table *stacks; /* NULL unless it was asked for. */
	struct callgraph *graph; /* Likewise. */
};

struct account *account_create(struct session *session, const struct account_options *options,
			       GError **error);
void account_destroy(struct account *account);
typedef struct account Account;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Account, account_destroy)

/* Whether its buckets, and so its rows, are by intervals of time. */
bool is_by_time(const struct account_options *options);

/* What the buckets must keep apart, for rows with these keys. */
unsigned int key_details(const struct key_list *by);

/*
 * Reads the session again, for the samples that pass the filter.  It fills @ledger, if one
 * is given; the account then must not be by time.
 */
void visit_selected_samples(const struct account *account, struct ledger *ledger,
			    bucket_visitor *visit, void *context);

/* Views that have room for one event show the first. */
static inline bool is_of_first_event(const struct account *account, const struct stack *stack)
{
	return stack->leaf->origin->event == account->columns.events[0];
}

static inline struct domain_entry *account_entry(const struct account *account, size_t i)
{
	return &g_array_index(account->entries, struct domain_entry, i);
}

enum domain_list { SHOWN_DOMAINS = 1 << 0, SERVED_DOMAINS = 1 << 1, WAITING_DOMAINS = 1 << 2 };

static inline bool shows_domain(const struct account *account, const struct domain *domain)
{
	return account->chosen->data[domain->key] & SHOWN_DOMAINS;
}

/* Of the domains that have no processes, the one with the most user time; or NULL. */
const struct domain *find_unnamed_user_time(const struct account *account);

/* Whether the rows are by time, and have the waiting and blocked time of whole domains. */
bool has_runstate_rows(const struct account *account);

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

/* Of a domain's work in the first event, in percent; NAN if it has none. */
double mode_percent(const struct domain_entry *entry, enum mode mode);

/* Of all work, the part in Xen; NAN if that is unknown. */
double xen_percent(const struct account *account);

/* Of the recorder and its subscribers, by their own clocks; NAN if the session does not tell. */
double profiler_cpus(const struct account *account);

/* Of the domains that the filter leaves out. */
double hidden_cpus(const struct account *account);

/* Why some of the host's time is neither a domain's nor idle, as the end of a sentence. */
const char *explain_unaccounted(const struct account *account);

/* Whether there is more to tell of events than one column of percentages. */
static inline bool shows_events(const struct account *account)
{
	return account->columns.count > 1 ||
	       (account->ledger->is_metered &&
		!is_clock_event(account->session, account->columns.events[0]));
}

/* Whether one of the events that are shown tells how much CPU time its samples stand for. */
static inline bool times_samples(const struct account *account)
{
	const struct ledger *ledger = account->ledger;

	return ledger->knows_time && ledger->splits_time && !ledger->has_untimed_work &&
	       account->columns.column_of[ledger->time_event] >= 0;
}

/* If so, the CPUs that samples of this @weight kept busy: 0 for idle ones and other events'. */
double origin_cpus(const struct account *account, const struct origin *origin, double weight);

static inline double origin_cpu_ns(const struct account *account, const struct origin *origin,
				   double weight)
{
	return origin_cpus(account, origin, weight) * account->ledger->whole.covered_ns;
}

/*
 * A weight of the first event as a whole number, for formats that only count.  If all
 * samples weigh the same, it is their number.
 */
uint64_t weight_as_count(const struct account *account, double weight);

void add_warnings(struct account *account);

/* Whether the shares of the first event are those of the numbers of samples. */
static inline bool samples_weigh_alike(const struct account *account)
{
	const struct amount total = account->columns.totals[0];

	return weight_as_count(account, total.weight) == total.samples;
}

#endif
