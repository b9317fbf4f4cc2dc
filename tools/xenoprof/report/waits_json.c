// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/waits_json.h"

#include "account/findings.h"
#include "report/report.h"
#include "util/text.h"

#define WORK_LISTED 10

static json_t *in_vcpus_json(const struct account *account, double ns)
{
	return json_rounded(ns_to_vcpus(account->vcpus, ns), 10000);
}

static json_t *blockers_json(const struct account *account, const struct vcpu_use *use)
{
	json_t *object;

	if (!use || (!knows_blockers(use) && use->ns[VCPU_BLOCKED]))
		return json_null();
	object = json_object();
	for (enum vcpu_state state = 0; state < NR_VCPU_STATES; state++)
		if (runstate_of(state) == RUNSTATE_BLOCKED)
			json_set(object,
				 state == VCPU_BLOCKED ? "unknown" : vcpu_state_names[state],
				 in_vcpus_json(account, use->ns[state]));
	return object;
}

/* @use is NULL if unknown. */
static json_t *set_use(json_t *object, const struct account *account, const struct vcpu_use *use)
{
	for (enum runstate state = 0; state < NR_RUNSTATES; state++)
		json_set(object, runstate_names[state],
			 in_vcpus_json(account, use ? runstate_ns(use, state) : NAN));
	json_set(object, "capped", in_vcpus_json(account, use ? use->ns[VCPU_CAPPED] : NAN));
	json_set(object, "blocked_on", blockers_json(account, use));
	return object;
}

static json_t *vcpus_json(const struct account *account, const struct domain_times *times)
{
	json_t *list = json_array();

	for (size_t i = 0; times && i < times->vcpus->len; i++) {
		const struct vcpu_entry *vcpu = times->vcpus->pdata[i];

		json_array_append_new(
			list, set_use(json_pack("{si}", "vcpu", vcpu->vcpu), account, &vcpu->use));
	}
	return list;
}

static json_t *scheduling_json(const struct session *session, const struct domain *domain)
{
	struct scheduling_range range = scheduling_in_window(session, domain);
	json_t *list = json_array();

	for (const struct scheduling *at = range.first; at < range.end; at++)
		json_array_append_new(
			list, json_pack("{so so sI so sI so so}", "since",
					json_rounded(scheduling_start_ns(session, at) / 1e9, 1000),
					"scheduler", json_text(at->scheduler), "pool",
					(json_int_t)at->pool, "weight",
					at->weight ? json_integer(at->weight) : json_null(), "cap",
					(json_int_t)at->cap, "affinity", json_text(at->affinity),
					"soft_affinity", json_text(at->soft_affinity)));
	return list;
}

static json_t *delays_json(const struct domain_times *times)
{
	json_t *list = times && times->wake_ups ? json_array() : json_null();

	for (uint32_t i = 0; times && i < NR_DELAY_BUCKETS; i++)
		if (times->delays[i])
			json_array_append_new(
				list, json_pack("{sI sI sI}", "from_us",
						(json_int_t)delay_bucket_start_us(i), "below_us",
						(json_int_t)delay_bucket_start_us(i + 1), "count",
						(json_int_t)times->delays[i]));
	return list;
}

void set_vcpu_times(json_t *object, const struct account *account, const struct domain *domain)
{
	const struct domain_times *times = times_of(account->vcpus, domain);

	set_use(object, account, times ? &times->all : NULL);
	if (!account->options->with_waits)
		return;
	json_set(object, "vcpus", vcpus_json(account, times));
	json_set(object, "scheduling", scheduling_json(account->session, domain));
	json_set(object, "wake_delays", delays_json(times));
}

static json_t *work_json(const struct wait *wait)
{
	json_t *list = json_array();

	for (size_t i = 0; wait->work && i < MIN(wait->work->len, WORK_LISTED); i++) {
		const struct wait_work *work = wait->work->pdata[i];

		json_array_append_new(list, json_pack("{so so so so sI so}", "mode",
						      json_text(mode_name(work->mode)), "process",
						      json_text(work->process), "image",
						      json_text(work->image), "symbol",
						      json_text(work->symbol), "samples",
						      (json_int_t)work->amount.samples, "percent",
						      json_rounded(work_percent(wait, work), 100)));
	}
	return list;
}

json_t *waits_json(const struct account *account)
{
	json_t *list = json_array();
	const struct wait *wait;

	for (size_t i = 0; (wait = wait_at(account->waits, i)); i++)
		if (shows_domain(account, wait->domain))
			json_array_append_new(list,
					      json_pack("{so si so ss so so}", "domain",
							json_text(wait->domain->name), "domid",
							wait->domain->domid, "behind",
							json_text(behind_name(wait)), "cause",
							wait_cause_names[wait->cause], "seconds",
							json_rounded(wait->ns / 1e9, 1e6),
							"running", work_json(wait)));
	return list;
}

json_t *findings_json(const GArray *findings)
{
	json_t *list = json_array();

	for (size_t i = 0; findings && i < findings->len; i++) {
		const struct finding *finding = &g_array_index(findings, struct finding, i);

		json_array_append_new(
			list,
			json_pack("{ss so so so so so}", "kind", finding_kind_names[finding->kind],
				  "domain", json_text(finding->domain->name), "other",
				  json_text(finding->other ? finding->other->name : NULL),
				  "percent", json_rounded(finding->percent, 10), "text",
				  json_text(finding->text), "command",
				  json_text(finding->command)));
	}
	return list;
}
