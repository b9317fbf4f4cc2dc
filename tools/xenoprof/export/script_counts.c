// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/script_counts.h"

/* NULL if all of the domain's counts are 0. */
static json_t *counts_entry(struct script *script, const struct activity *activity)
{
	static const uint64_t none[NR_COUNTS];
	json_t *entry;

	if (!memcmp(activity->counts, none, sizeof(none)))
		return NULL;
	write_domain(script, activity->domain);
	set_domain(script, entry = json_object(), activity->domain);
	for (enum count i = 0; i < NR_COUNTS; i++)
		set_count(entry, count_names[i], activity->counts[i]);
	return entry;
}

static json_t *span_line(struct script *script, const struct piece *piece, struct span span)
{
	json_t *line = json_pack("{ss sI sI}", "type", "span", "from_ns", span.from_ns, "until_ns",
				 span.until_ns);
	json_auto_t *entries = json_array();
	json_t *entry;

	set_count(line, "ticks", span.ticks);
	set_count(line, "cpus", span.cpus);
	for (const struct activity *a = piece->activities; a; a = a->next)
		if ((entry = counts_entry(script, a)))
			json_array_append_new(entries, entry);
	if (json_array_size(entries))
		json_set(line, "counts", json_incref(entries));
	return line;
}

static void release_first_line(struct script_counts *counts)
{
	if (counts->first_line)
		write_line(counts->script, g_steal_pointer(&counts->first_line));
}

static void write_span(void *context, const struct piece *piece)
{
	struct script_counts *counts = context;
	const struct span span = {
		.from_ns = piece->from_ns,
		.until_ns = piece->until_ns,
		.ticks = MIN(piece->ticks, INT64_MAX - counts->ticks),
		.cpus = piece->covered_ns ? llround(piece->host_ns / piece->covered_ns) : 0,
	};
	json_t *line = span_line(counts->script, piece, span);

	counts->ticks += span.ticks;
	if (!counts->nr_spans++) {
		counts->first = span;
		counts->first_line = line;
		return;
	}
	release_first_line(counts);
	write_line(counts->script, line);
}

void script_counts_init(struct script_counts *counts, struct script *script)
{
	*counts = (struct script_counts){
		.script = script,
		.ledger = ledger_create(script->session, (struct grid){}),
		.times = NO_SAMPLE_TIMES,
		.final = g_hash_table_new(NULL, NULL),
	};
	counts->ledger->visit_span = write_span;
	counts->ledger->context = counts;
}

void script_counts_deinit(struct script_counts *counts)
{
	json_decref(counts->first_line);
	g_hash_table_unref(counts->final);
	ledger_destroy(counts->ledger);
}

void write_spans(struct script_counts *counts, const struct part *part)
{
	for (uint32_t key = 0; key < part->spans->totals->len; key++)
		if (span_list_totals(part->spans, key).is_final)
			g_hash_table_add(counts->final,
					 part_domain(counts->script->session, part, key));
	ledger_end_part(counts->ledger);
}

void finish_spans(struct script_counts *counts)
{
	const struct session *session = counts->script->session;
	const struct span implied = implied_span(counts->times, session->elapsed_ns);

	if (counts->first.from_ns != implied.from_ns ||
	    counts->first.until_ns != implied.until_ns ||
	    (counts->first.cpus && counts->first.cpus != session->info.cpus))
		release_first_line(counts);
	ledger_close(counts->ledger);
}

static void write_count(struct script *script, const char *type, const struct domain *domain,
			uint64_t count)
{
	json_t *line;

	if (!count)
		return;
	line = line_about(script, type, domain);
	set_count(line, "count", count);
	write_line(script, line);
}

void write_totals(const struct script_counts *counts, const struct domain *domain)
{
	const struct usage *usage = ledger_usage(counts->ledger, WHOLE_WINDOW, domain);
	const struct activity *sum = &usage->sum;

	for (enum count i = 0; i < NR_COUNTS; i++)
		write_count(counts->script, count_names[i], domain, sum->counts[i]);
	if (g_hash_table_contains(counts->final, domain))
		write_count(counts->script, "taken", domain,
			    sum->samples + sum->counts[COUNT_LOST] + sum->counts[COUNT_FILTERED] +
				    usage->surplus);
}
