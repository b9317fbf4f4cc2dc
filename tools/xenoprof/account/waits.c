// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/waits.h"

#include "util/compare.h"

const char *const wait_cause_names[NR_WAIT_CAUSES] = { "domain", "xen", "cap", "unknown" };

/* No domain has this key. */
#define CAP_KEY UINT32_MAX

static struct wait *find_wait(struct waits *waits, uint32_t domain, uint32_t holder)
{
	const uint32_t key[] = { domain, holder };

	return dictionary_get(waits->by_pair, key, sizeof(key));
}

static void add_wait(struct waits *waits, const struct session *session, uint32_t key,
		     uint32_t holders_key, double ns)
{
	struct wait *wait;

	if (!(ns > 0))
		return;
	wait = find_wait(waits, key, holders_key);
	wait->domain = session_domain(session, key);
	wait->holder = holders_key ? session_domain(session, holders_key) : NULL;
	if (wait->holder)
		wait->cause = wait->holder->domid == IDLE_DOMID ? BEHIND_XEN : BEHIND_DOMAIN;
	else
		wait->cause = holders_key == CAP_KEY ? BEHIND_CAP : BEHIND_UNKNOWN;
	wait->ns = ns;
	g_ptr_array_add(waits->list, wait);
}

/* The runnable time is exact, and is shared among the holders by their weights. */
static void add_domain_waits(struct waits *waits, const struct session *session, uint32_t key,
			     const struct domain_times *times)
{
	double runnable_ns = times->all.ns[VCPU_RUNNABLE], weight = 0;

	for (size_t i = 0; i < times->holders->len; i++)
		weight += ((const struct holder_entry *)times->holders->pdata[i])->weight;
	for (size_t i = 0; i < times->holders->len; i++) {
		const struct holder_entry *entry = times->holders->pdata[i];

		add_wait(waits, session, key, entry->holder, runnable_ns * entry->weight / weight);
	}
	if (!weight)
		add_wait(waits, session, key, 0, runnable_ns);
	add_wait(waits, session, key, CAP_KEY, times->all.ns[VCPU_CAPPED]);
}

static double all_waiting_ns(const struct vcpu_ledger *ledger, const struct domain *domain)
{
	return runstate_ns(&times_of(ledger, domain)->all, RUNSTATE_WAITING);
}

static int compare_waits(const void *left, const void *right, void *ledger)
{
	const struct wait *a = *(const struct wait *const *)left;
	const struct wait *b = *(const struct wait *const *)right;

	return compare_numbers(all_waiting_ns(ledger, b->domain), all_waiting_ns(ledger, a->domain)) ?:
		       compare_numbers(a->domain->key, b->domain->key) ?:
		       compare_numbers(b->ns, a->ns);
}

struct waits *waits_create(const struct vcpu_ledger *ledger)
{
	struct waits *waits = g_new(struct waits, 1);

	*waits = (struct waits){ g_ptr_array_new(), dictionary_create(sizeof(struct wait)),
				 dictionary_create(sizeof(struct wait_work)) };
	for (uint32_t key = 0; key < ledger->domains->len; key++)
		if (ledger->domains->pdata[key])
			add_domain_waits(waits, ledger->session, key, ledger->domains->pdata[key]);
	g_ptr_array_sort_with_data(waits->list, compare_waits, (void *)ledger);
	return waits;
}

void waits_destroy(struct waits *waits)
{
	for (size_t i = 0; i < waits->list->len; i++)
		g_clear_pointer(&((struct wait *)waits->list->pdata[i])->work, g_ptr_array_unref);
	dictionary_destroy(waits->works);
	dictionary_destroy(waits->by_pair);
	g_ptr_array_unref(waits->list);
	g_free(waits);
}

void waits_add_work(struct waits *waits, struct names *names, const struct bucket *bucket,
		    struct location location)
{
	const struct origin *origin = bucket->origin;
	struct wait *wait = find_wait(waits, origin->waiter, origin->domain);
	const struct wait_work found = { origin->process,
					 image_name(names, location, origin->mode),
					 location.symbol ? function_name(names, location) : NULL,
					 origin->mode,
					 {} };
	g_autofree char *key = g_strdup_printf(
		"%p %d %zu %zu %s%s%s", (void *)wait, found.mode, strlen(found.process ?: ""),
		strlen(found.image), found.process ?: "", found.image, found.symbol ?: "");
	struct wait_work *work;

	if (!wait->domain)
		return;
	work = dictionary_get(waits->works, key, strlen(key));
	if (!work->image) {
		*work = found;
		g_ptr_array_add(wait->work = wait->work ?: g_ptr_array_new(), work);
	}
	add_amount(&work->amount, bucket->amount);
	add_amount(&wait->all_work, bucket->amount);
}

static int heaviest_first(const void *left, const void *right)
{
	return compare_numbers((*(const struct wait_work *const *)right)->amount.weight,
			       (*(const struct wait_work *const *)left)->amount.weight);
}

void waits_close(struct waits *waits)
{
	for (size_t i = 0; i < waits->list->len; i++)
		if (wait_at(waits, i)->work)
			g_ptr_array_sort(wait_at(waits, i)->work, heaviest_first);
}

struct scheduling_range scheduling_in_window(const struct session *session,
					     const struct domain *domain)
{
	const struct part *first = session_part(session, 0);
	const struct part *last = session_part(session, session->parts->len - 1);
	struct scheduling_range range = {};

	if (!domain->schedulings)
		return range;
	range.first = &g_array_index(domain->schedulings, struct scheduling, 0);
	range.end = range.first + domain->schedulings->len;
	while (range.end > range.first &&
	       range.end[-1].time_ns > MIN(last->until_ns, last->last_ns))
		range.end--;
	while (range.end - range.first > 1 &&
	       range.first[1].time_ns <= MAX(first->since_ns, first->first_ns))
		range.first++;
	return range;
}

int64_t scheduling_start_ns(const struct session *session, const struct scheduling *scheduling)
{
	size_t i = session->parts->len - 1;
	const struct part *part;

	while (i && session_part(session, i)->offset_ns > scheduling->time_ns)
		i--;
	part = session_part(session, i);
	return part_clock(part, MAX(scheduling->time_ns, part->since_ns));
}
