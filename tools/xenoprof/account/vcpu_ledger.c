// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/vcpu_ledger.h"

#include <math.h>

#include "account/functions.h"
#include "util/compare.h"

#define MAX_INTERVAL_HOLDERS (1 << 20)

static void destroy_times(void *data)
{
	struct domain_times *times = data;

	if (!times)
		return;
	g_ptr_array_unref(times->vcpus);
	g_ptr_array_unref(times->holders);
	g_free(times);
}

struct vcpu_ledger *vcpu_ledger_create(const struct session *session, struct grid grid)
{
	struct vcpu_ledger *ledger = g_new(struct vcpu_ledger, 1);

	*ledger = (struct vcpu_ledger){
		.session = session,
		.grid = grid,
		.known_in_intervals = g_new0(double, grid.count),
		.domains = g_ptr_array_new_with_free_func(destroy_times),
		.vcpus = dictionary_create(sizeof(struct vcpu_entry)),
		.holders = dictionary_create(sizeof(struct holder_entry)),
		.in_intervals = dictionary_create(sizeof(struct vcpu_use)),
	};
	return ledger;
}

void vcpu_ledger_count_holders(struct vcpu_ledger *ledger)
{
	ledger->holders_in_intervals = dictionary_create(sizeof(struct interval_holder));
}

void vcpu_ledger_destroy(struct vcpu_ledger *ledger)
{
	g_clear_pointer(&ledger->holders_in_intervals, dictionary_destroy);
	dictionary_destroy(ledger->in_intervals);
	dictionary_destroy(ledger->holders);
	dictionary_destroy(ledger->vcpus);
	g_ptr_array_unref(ledger->domains);
	g_free(ledger->known_in_intervals);
	g_free(ledger);
}

static struct domain_times *ensure_times(struct vcpu_ledger *ledger, uint32_t key)
{
	struct domain_times *times;

	if (key >= ledger->domains->len)
		g_ptr_array_set_size(ledger->domains, key + 1);
	if (ledger->domains->pdata[key])
		return ledger->domains->pdata[key];
	times = ledger->domains->pdata[key] = g_new0(struct domain_times, 1);
	times->vcpus = g_ptr_array_new();
	times->holders = g_ptr_array_new();
	return times;
}

/* A new entry is also added to @list.  Returns NULL once there are max_addresses() entries. */
static void *ensure_entry(const struct vcpu_ledger *ledger, struct dictionary *entries,
			  const struct vcpu_count *count, GPtrArray *list)
{
	const uint32_t key[] = { count->domain, count->index };
	size_t before = entries->values->len;
	void *entry;

	if (before >= max_addresses(ledger->session))
		return NULL;
	entry = dictionary_get(entries, key, sizeof(key));
	if (entries->values->len > before)
		g_ptr_array_add(list, entry);
	return entry;
}

static void add_count(struct vcpu_ledger *ledger, const struct vcpu_count *count)
{
	struct domain_times *times = ensure_times(ledger, count->domain);
	struct holder_entry *holder;
	struct vcpu_entry *vcpu;

	if (count->kind == WAKE_DELAYS) {
		uint64_t amount = MIN(count->amount, MAX_COUNT - times->wake_ups);

		times->delays[count->index] += amount;
		times->wake_ups += amount;
	} else if (count->kind == WAITED_BEHIND) {
		if ((holder = ensure_entry(ledger, ledger->holders, count, times->holders)))
			*holder = (struct holder_entry){ count->index,
							 holder->weight + count->amount };
	} else {
		times->all.ns[count->kind] += count->amount;
		if (!(vcpu = ensure_entry(ledger, ledger->vcpus, count, times->vcpus)))
			return;
		vcpu->vcpu = count->index;
		vcpu->use.ns[count->kind] += count->amount;
	}
}

struct vcpu_use *vcpu_use_in(const struct vcpu_ledger *ledger, uint32_t interval, uint32_t domain)
{
	const uint32_t key[] = { interval, domain };

	return dictionary_get(ledger->in_intervals, key, sizeof(key));
}

/* By domain key. */
static struct dictionary *sum_by_domain(const GArray *counts)
{
	struct dictionary *sums = dictionary_create(sizeof(struct vcpu_use));

	for (size_t i = 0; i < counts->len; i++) {
		const struct vcpu_count *count = vcpu_count_at(counts, i);
		struct vcpu_use *sum = dictionary_get(sums, &count->domain, sizeof(count->domain));

		if (count->kind < NR_VCPU_STATES)
			sum->ns[count->kind] += count->amount;
	}
	return sums;
}

static void add_to_interval(struct vcpu_ledger *ledger, uint32_t interval,
			    const struct dictionary *sums, double share)
{
	for (size_t i = 0; i < sums->values->len; i++) {
		const struct vcpu_use *from = sums->values->pdata[i];
		struct vcpu_use *to = vcpu_use_in(ledger, interval,
						  *(const uint32_t *)dictionary_key(sums, from));

		for (enum vcpu_state state = 0; state < NR_VCPU_STATES; state++)
			to->ns[state] += share * from->ns[state];
	}
}

static void add_holders(struct vcpu_ledger *ledger, uint32_t interval, const GArray *counts,
			double share)
{
	struct dictionary *all = ledger->holders_in_intervals;

	for (size_t i = 0; all && i < counts->len && all->values->len < MAX_INTERVAL_HOLDERS; i++) {
		const struct vcpu_count *count = vcpu_count_at(counts, i);
		const uint32_t key[] = { interval, count->domain, count->index };
		struct interval_holder *holder;

		if (count->kind != WAITED_BEHIND)
			continue;
		holder = dictionary_get(all, key, sizeof(key));
		*holder = (struct interval_holder){ interval, count->domain, count->index,
						    holder->weight + share * count->amount };
	}
}

static void share_among_intervals(struct vcpu_ledger *ledger, const struct part *part,
				  const struct vcpu_times *times)
{
	g_autoptr(Dictionary) sums = sum_by_domain(times->counts);
	const struct grid grid = ledger->grid;
	int64_t from_ns = MAX(part_clock(part, times->from_ns) - grid.origin_ns, 0);
	int64_t until_ns = part_clock(part, times->until_ns) - grid.origin_ns;

	for (int64_t i = from_ns / grid.interval_ns; i < grid.count && from_ns < until_ns; i++) {
		int64_t length_ns =
			MIN(until_ns - from_ns, grid.interval_ns - from_ns % grid.interval_ns);
		double share = (double)length_ns / (times->until_ns - times->from_ns);

		ledger->known_in_intervals[i] += length_ns;
		add_to_interval(ledger, i, sums, share);
		add_holders(ledger, i, times->counts, share);
		from_ns += length_ns;
	}
}

void vcpu_ledger_add(struct vcpu_ledger *ledger, const struct part *part,
		     const struct vcpu_times *times)
{
	ledger->known_ns += times->until_ns - times->from_ns;
	for (size_t i = 0; i < times->counts->len; i++)
		add_count(ledger, vcpu_count_at(times->counts, i));
	if (ledger->grid.count)
		share_among_intervals(ledger, part, times);
}

static int compare_vcpus(const void *left, const void *right)
{
	return compare_numbers((*(const struct vcpu_entry *const *)left)->vcpu,
			       (*(const struct vcpu_entry *const *)right)->vcpu);
}

void vcpu_ledger_close(struct vcpu_ledger *ledger)
{
	for (size_t i = 0; i < ledger->domains->len; i++)
		if (ledger->domains->pdata[i])
			g_ptr_array_sort(((struct domain_times *)ledger->domains->pdata[i])->vcpus,
					 compare_vcpus);
}

double runstate_ns(const struct vcpu_use *use, enum runstate runstate)
{
	double sum = 0;

	for (enum vcpu_state state = 0; state < NR_VCPU_STATES; state++)
		sum += runstate_of(state) == runstate ? use->ns[state] : 0;
	return sum;
}

double runstate_vcpus(const struct vcpu_ledger *ledger, uint32_t interval,
		      const struct domain *domain, enum runstate runstate)
{
	const struct domain_times *times = times_of(ledger, domain);

	if (!times)
		return NAN;
	if (interval == OUTSIDE_WINDOW)
		return ns_to_vcpus(ledger, runstate_ns(&times->all, runstate));
	return runstate_ns(vcpu_use_in(ledger, interval, domain->key), runstate) /
	       ledger->known_in_intervals[interval];
}
