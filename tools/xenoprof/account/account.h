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
	struct key_list by, order; /* With no keys, the account has no rows. */
	/* The user did not choose the keys, so an unusable key gets no warning. */
	bool has_default_keys;
	/* In a domain with no known processes, user code gets a row for each address space. */
	bool splits_unnamed;
	bool reverse;
	const struct filter *filter;
	/* Shares are of what passes the filter.  Only for an account without rows. */
	bool is_relative;
	double threshold; /* In percent. */
	size_t limit; /* The most rows; 0 for no limit. */
	/* Also hides the profiler's own rows, unless the filter names what to show. */
	bool hide_idle;
	/* In seconds, for the key "time"; 0 chooses a length that suits the window. */
	double interval;
	const struct symbol_choices *symbols;

	bool with_stacks; /* To fill the table of stacks. */
	bool merges_names; /* In the table of stacks, functions with the same name are merged. */
	unsigned int details; /* The DETAIL_* bits that tell stacks apart, besides the keys. */
	unsigned int depth; /* The innermost frames to keep; 0 for all. */

	bool with_timeline; /* To count the stacks and the waits by steps of time too. */
	bool with_waits; /* To find what ran while a domain waited. */

	bool with_callgraph; /* Requires with_stacks. */
	bool sorts_by_total;
	/* The most callers, and callees, that text shows for a function; 0 for no limit. */
	size_t call_limit;
};

/* Counts of samples. */
struct tally {
	uint64_t samples, lost, filtered, throttled;
	uint64_t taken; /* Xen's own count where the session has it, or else the sum. */
	uint64_t modes[NR_MODES];
	uint64_t unresolved[NR_MODES]; /* User samples count only if their program is known. */
	uint64_t in_bare_modules; /* In modules that have no symbols. */
	uint64_t cut_short, cut_in_kernel; /* Truncated stacks, not counting idle CPUs'. */
	uint64_t own_stacks; /* As in struct origin_tally. */
	uint64_t untimed;
	/*
	 * The profiler's own samples are not counted.  Nameless ones have no symbol, or only a
	 * synthetic name.
	 */
	uint64_t in_programs, nameless;
};

struct domain_entry {
	const struct domain *domain;
	struct tally tally;
	struct cpu_use use;
	struct amount *amounts; /* By column; NULL if it has no samples. */
	double mode_weights[MODE_IDLE]; /* Of the first event that is shown. */
	/* The CPUs that other domains spent working for this one; NAN if unknown. */
	double backend_cpus;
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
	/* By domain key: the bits of enum domain_list that the domain passes. */
	GByteArray *chosen;
	struct event_columns columns;
	GArray *entries; /* The busiest first. */
	struct row_set set;
	uint64_t matched; /* The samples that the filters let through. */
	size_t omitted_rows;
	bool hides_own_rows; /* Some of the profiler's own rows were left out. */
	GPtrArray *warnings;

	struct aggregate *aggregate;
	GArray *buckets; /* Borrowed from aggregate. */
	struct stack_filter *stack_filter;
	bool has_stacks; /* The session has call stacks. */
	struct stack_table *stacks; /* NULL without with_stacks. */
	struct callgraph *graph; /* NULL without with_callgraph. */
};

struct account *account_create(struct session *session, const struct account_options *options,
			       GError **error);
void account_destroy(struct account *account);
typedef struct account Account;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Account, account_destroy)

/* Whether the buckets, and so the rows, are split by intervals of time. */
bool is_by_time(const struct account_options *options);

/* The DETAIL_* bits that rows with these keys need. */
unsigned int key_details(const struct key_list *by);

/* Those that the keys, the filter and the views need together. */
unsigned int needed_details(const struct account_options *options);

/*
 * Reads the session again, and visits the samples that pass the filter.  If @ledger is given it is
 * filled, and the account must not be by time.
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

/* Returns the domain with the most user time among those without known processes, or NULL. */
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

/* The samples whose stacks are meant to be complete. */
static inline uint64_t unwound_samples(const struct tally *tally)
{
	return busy_samples(tally) - tally->own_stacks;
}

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* The share of @mode in a domain's work, by the first event; NAN if it did no work. */
double mode_percent(const struct domain_entry *entry, enum mode mode);

/* Xen's share of all work; NAN if unknown. */
double xen_percent(const struct account *account);

/* The CPU use of the recorder and its subscribers, by their own clocks; NAN if not recorded. */
double profiler_cpus(const struct account *account);

/* The CPU use of the domains that the filter leaves out. */
double hidden_cpus(const struct account *account);

/* Why some of the host's time is neither a domain's nor idle, as the end of a sentence. */
const char *explain_unaccounted(const struct account *account);

/* False for a recording of plain Linux. */
static inline bool has_hypervisor(const struct account *account)
{
	const struct session_info *info = &account->session->info;

	return !is_from_perf(info) || info->device || account->total.modes[MODE_XEN];
}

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

/*
 * The CPUs that samples of this @weight kept busy; 0 for idle samples and for other events.  Only
 * valid if times_samples().
 */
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
