// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/script_vcpus.h"

#include "account/waits.h"

static json_t *add_entry(struct script *script, json_t *entries, const struct vcpu_count *count)
{
	json_t *entry = domain_reference(script, count->domain);

	json_array_append_new(entries, entry);
	return entry;
}

void write_vcpu_times(struct script *script, const struct vcpu_times *times)
{
	json_t *entries = json_array(), *entry = NULL;
	const struct vcpu_count *before = NULL;

	for (size_t i = 0; i < times->counts->len; before = vcpu_count_at(times->counts, i++)) {
		const struct vcpu_count *count = vcpu_count_at(times->counts, i);
		g_autofree char *name = NULL;

		/* A vCPU's states share an entry, as long as they come in their order. */
		if (!before || count->kind >= NR_VCPU_STATES || before->kind >= count->kind ||
		    before->domain != count->domain || before->index != count->index)
			entry = add_entry(script, entries, count);

		if (count->kind == WAKE_DELAYS) {
			json_set(entry, "delay_us",
				 json_integer(delay_bucket_start_us(count->index)));
			set_count(entry, "wake_ups", count->amount);
		} else if (count->kind == WAITED_BEHIND) {
			if (count->index)
				json_set(entry, "behind", domain_reference(script, count->index));
			set_count(entry, "behind_ns", count->amount);
		} else {
			json_set(entry, "vcpu", json_integer(count->index));
			set_count(entry,
				  name = g_strconcat(vcpu_state_names[count->kind], "_ns", NULL),
				  count->amount);
		}
	}
	write_line(script, json_pack("{ss sI sI so}", "type", "vcpus", "from_ns", times->from_ns,
				     "until_ns", times->until_ns, "counts", entries));
}

void write_schedulings(struct script *script, const struct domain *domain)
{
	struct scheduling_range range = scheduling_in_window(script->session, domain);

	for (const struct scheduling *at = range.first; at < range.end; at++) {
		json_t *line = line_about(script, "scheduling", domain);

		set_count(line, "time_ns", at->time_ns);
		set_text(line, "scheduler", at->scheduler);
		set_count(line, "pool", at->pool);
		set_count(line, "weight", at->weight);
		set_count(line, "cap", at->cap);
		set_text(line, "affinity", at->affinity);
		set_text(line, "soft_affinity", at->soft_affinity);
		write_line(script, line);
	}
}
