// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/findings.h"

#include "util/compare.h"
#include "util/text.h"

#define MAX_FINDINGS 3

/* In percent of the time. */
#define NOTABLE_WAITING 15
#define NOTABLE_BLOCKING 30
#define NOTABLE_BACK_END 20

/* A large share of very little is no finding. */
#define LEAST_VCPUS 0.1
#define LEAST_NS 2e8
#define LEAST_SAMPLES 30

/* A cause is called "mostly" from this share of a domain's waiting time. */
#define MOSTLY 0.6

/* A finding names a vCPU if it waits at least this multiple of its domain's average. */
#define UNEVEN 1.5

const char *const finding_kind_names[NR_FINDING_KINDS] = { "waiting", "cap", "disk", "device-model",
							   "back-end" };

/* What a finding needs until it is chosen. */
struct candidate {
	struct finding finding;
	const struct vcpu_entry *vcpu; /* NULL for the whole domain. */
	size_t first_wait;
	enum service service;
	bool is_best_of_kind;
};

static const char *display_name(const struct account *account, const struct domain *domain)
{
	return domain->domid || is_from_perf(&account->session->info) ? domain->name : "dom0";
}

static bool is_notable_time(const struct account *account, double ns)
{
	return ns >= LEAST_NS && ns_to_vcpus(account->vcpus, ns) >= LEAST_VCPUS;
}

static double waiting_percent(const struct vcpu_use *use)
{
	return 100 * runstate_ns(use, RUNSTATE_WAITING) / online_ns(use);
}

/* The idle vCPUs of a large guest must not hide that its one busy vCPU is starved. */
static void consider_waiting(const struct account *account, size_t first_wait, GArray *candidates)
{
	const struct wait *longest = wait_at(account->waits, first_wait);
	const struct domain_times *times = times_of(account->vcpus, longest->domain);
	struct candidate found = { { longest->cause == BEHIND_CAP ? FINDING_CAP : FINDING_WAITING,
				     longest->domain, longest->holder, waiting_percent(&times->all),
				     NULL, NULL },
				   .first_wait = first_wait };
	double threshold = UNEVEN * found.finding.percent;

	for (size_t i = 0; i < times->vcpus->len; i++) {
		const struct vcpu_entry *vcpu = times->vcpus->pdata[i];

		if (!is_notable_time(account, runstate_ns(&vcpu->use, RUNSTATE_WAITING)) ||
		    waiting_percent(&vcpu->use) < threshold)
			continue;
		found.vcpu = vcpu;
		threshold = found.finding.percent = waiting_percent(&vcpu->use);
	}
	if (found.finding.percent >= NOTABLE_WAITING &&
	    is_notable_time(account, runstate_ns(&times->all, RUNSTATE_WAITING)))
		g_array_append_val(candidates, found);
}

static void consider_blocking(const struct account *account, const struct domain *domain,
			      enum finding_kind kind, GArray *candidates)
{
	const struct domain_times *times = times_of(account->vcpus, domain);
	double ns = times->all.ns[kind == FINDING_DISK ? VCPU_ON_DISK : VCPU_ON_DEVICE_MODEL];
	const struct candidate found = { .finding = { .kind = kind,
						      .domain = domain,
						      .percent =
							      100 * ns / online_ns(&times->all) } };

	if (is_notable_time(account, ns) && found.finding.percent >= NOTABLE_BLOCKING)
		g_array_append_val(candidates, found);
}

static void consider_backend(const struct account *account, const struct backend_work *work,
			     GArray *candidates)
{
	double all = ledger_usage(account->ledger, WHOLE_WINDOW, work->worker)->use.cpus;
	const struct candidate found = { { FINDING_BACK_END, work->guest, work->worker,
					   100 * work->cpus / all, NULL, NULL },
					 .service = work->service };

	if (work->cpus >= LEAST_VCPUS && work->samples >= LEAST_SAMPLES &&
	    found.finding.percent >= NOTABLE_BACK_END &&
	    (shows_domain(account, work->guest) || shows_domain(account, work->worker)))
		g_array_append_val(candidates, found);
}

static GArray *list_candidates(const struct account *account)
{
	GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
	const struct wait *wait;

	for (size_t i = 0; (wait = wait_at(account->waits, i)); i++)
		if ((!i || wait->domain != wait_at(account->waits, i - 1)->domain) &&
		    shows_domain(account, wait->domain))
			consider_waiting(account, i, candidates);
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);

		if (!entry->is_shown || !times_of(account->vcpus, entry->domain))
			continue;
		consider_blocking(account, entry->domain, FINDING_DISK, candidates);
		consider_blocking(account, entry->domain, FINDING_DEVICE_MODEL, candidates);
	}
	for (size_t i = 0; i < account->backend_work->values->len; i++)
		consider_backend(account, account->backend_work->values->pdata[i], candidates);
	return candidates;
}

/* The domain's last scheduling settings in the window, or else all zeros. */
static struct scheduling last_scheduling(const struct account *account, const struct domain *domain)
{
	struct scheduling_range range = scheduling_in_window(account->session, domain);

	return range.end > range.first ? range.end[-1] : (struct scheduling){};
}

static void append_cap(GString *text, const struct account *account, const struct domain *domain)
{
	struct scheduling_range range = scheduling_in_window(account->session, domain);

	g_string_append(text, "held back by its cap");
	while (range.end > range.first && !range.end[-1].cap)
		range.end--;
	if (range.end > range.first)
		g_string_append_printf(text, " of %" PRIu32 "%%", range.end[-1].cap);
}

static void append_holder(GString *text, const struct account *account, const struct wait *wait)
{
	if (wait->holder == wait->domain)
		g_string_append(text, "its own other vCPUs");
	else
		g_string_append(text, wait->cause == BEHIND_XEN ?
					      "Xen itself" :
					      display_name(account, wait->holder));
}

static bool is_pinned_alike(const struct account *account, const struct wait *wait)
{
	const char *own = last_scheduling(account, wait->domain).affinity;

	return own && strcmp(own, ANY_CPU) && wait->holder != wait->domain &&
	       !g_strcmp0(own, last_scheduling(account, wait->holder).affinity);
}

/* @second may be NULL. */
static void append_holders(GString *text, const struct account *account, const struct wait *first,
			   const struct wait *second)
{
	const char *cpus = last_scheduling(account, first->domain).affinity;

	g_string_append(text, "behind ");
	append_holder(text, account, first);
	if (second)
		append_holder(g_string_append(text, " and "), account, second);
	if (is_pinned_alike(account, first) && (!second || is_pinned_alike(account, second)))
		g_string_append_printf(text, ", which %s pinned to the same CPU%s",
				       second ? "are" : "is", strpbrk(cpus, " ,-") ? "s" : "");
}

static void append_cause(GString *text, const struct account *account, size_t first_wait)
{
	const struct wait *first = wait_at(account->waits, first_wait);
	const struct wait *second = wait_at(account->waits, first_wait + 1);
	double most_ns = MOSTLY * runstate_ns(&times_of(account->vcpus, first->domain)->all,
					      RUNSTATE_WAITING);

	if (first->cause == BEHIND_CAP)
		append_cap(g_string_append(text, first->ns >= most_ns ? ", mostly " : ", partly "),
			   account, first->domain);
	else if (first->holder && first->ns >= most_ns)
		append_holders(g_string_append(text, ", mostly "), account, first, NULL);
	else if (first->holder && second && second->domain == first->domain && second->holder)
		append_holders(g_string_append(text, first->ns + second->ns >= most_ns ?
							     ", mostly " :
							     ", among others "),
			       account, first, second);
	else if (first->holder)
		append_holders(g_string_append(text, ", partly "), account, first, NULL);
}

static char *describe(const struct account *account, const struct candidate *candidate)
{
	static const char *const services[NR_SERVICES] = { "work", "network traffic", "disk I/O",
							   "the device model" };
	const struct finding *finding = &candidate->finding;
	GString *text = g_string_new(display_name(account, finding->domain));

	if (finding->kind == FINDING_BACK_END) {
		g_string_printf(text, "%.0f%% of %s's time was %s for %s", finding->percent,
				display_name(account, finding->other), services[candidate->service],
				display_name(account, finding->domain));
	} else if (finding->kind == FINDING_DISK || finding->kind == FINDING_DEVICE_MODEL) {
		g_string_append_printf(text, " was blocked on its %s %.0f%% of the time",
				       finding->kind == FINDING_DISK ? "disk" : "device model",
				       finding->percent);
	} else {
		if (candidate->vcpu)
			g_string_append_printf(text, "'s vCPU %" PRIu32, candidate->vcpu->vcpu);
		g_string_append_printf(text, " waited for a CPU %.0f%% of the time",
				       finding->percent);
		append_cause(text, account, candidate->first_wait);
	}
	return g_string_free(g_string_append_c(text, '.'), false);
}

/* The domain's name, or its id if a shell or an option could misread the name. */
static char *domain_argument(const struct session *session, const struct domain *domain)
{
	g_autoptr(GPtrArray) found = find_domains(session->domains, domain->name, "", NULL);

	if (g_ascii_isalpha(*domain->name) && is_shell_word(domain->name) &&
	    !strchr(domain->name, ',') && found && g_ptr_array_find(found, domain, NULL))
		return g_strdup(domain->name);
	return g_strdup_printf("%" PRIu32, domain->domid);
}

static void clear_finding(void *data)
{
	struct finding *finding = data;

	g_free(finding->text);
	g_free(finding->command);
}

static int largest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return b->is_best_of_kind - a->is_best_of_kind ?:
		       compare_numbers(b->finding.percent, a->finding.percent);
}

/* On a crowded host many guests wait, and they must not push out a finding of another kind. */
static void choose(GArray *candidates)
{
	bool has_kind[NR_FINDING_KINDS] = {};

	g_array_sort(candidates, largest_first);
	for (size_t i = 0; i < candidates->len; i++) {
		struct candidate *candidate = &g_array_index(candidates, struct candidate, i);

		candidate->is_best_of_kind = !has_kind[candidate->finding.kind];
		has_kind[candidate->finding.kind] = true;
	}
	g_array_sort(candidates, largest_first);
	g_array_set_size(candidates, MIN(candidates->len, MAX_FINDINGS));
	for (size_t i = 0; i < candidates->len; i++)
		g_array_index(candidates, struct candidate, i).is_best_of_kind = false;
	g_array_sort(candidates, largest_first);
}

GArray *list_findings(const struct account *account, const char *report_command)
{
	GArray *findings = g_array_new(false, false, sizeof(struct finding));
	g_autoptr(GArray) candidates = list_candidates(account);

	g_array_set_clear_func(findings, clear_finding);
	choose(candidates);
	for (size_t i = 0; i < candidates->len; i++) {
		const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
		struct finding finding = candidate->finding;
		g_autofree char *domain = domain_argument(account->session, finding.domain);

		finding.text = describe(account, candidate);
		finding.command = g_strdup_printf(
			"%s %s %s", report_command,
			finding.kind == FINDING_BACK_END ? "--serves" : "--waits --domain", domain);
		g_array_append_val(findings, finding);
	}
	return findings;
}
