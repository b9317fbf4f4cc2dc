// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/stat_view.h"

#include <math.h>

#include "events/generic.h"
#include "account/ratios.h"
#include "util/text.h"

static const char *const state_texts[] = { NULL, "<not supported>", "<not counted>" };

/* The domains, and then the whole host. */
static const struct stat_row *row_at(const struct reading *reading, size_t i)
{
	if (i < reading->domains->len)
		return &g_array_index(reading->domains, struct stat_row, i);
	return i == reading->domains->len ? &reading->total : NULL;
}

static bool is_clock(const struct stat_event *event)
{
	return !g_strcmp0(event->kind, CLOCK_EVENT);
}

static size_t usable_ratios(const struct reading *reading, struct ratio_use uses[NR_RATIOS])
{
	const char *kinds[XENOPROF2_MAX_EVENTS] = {};

	for (size_t i = 0; i < reading->nr_events; i++)
		if (reading->events[i].state == COUNTED)
			kinds[i] = reading->events[i].kind;
	return find_ratios(kinds, reading->nr_events, uses);
}

static double ratio_of(const struct stat_row *row, const struct ratio_use *use)
{
	return use->ratio->scale * row->counts[use->top] / row->counts[use->bottom];
}

static char *describe_rate(const struct stat_event *event, double per_second)
{
	static const char *const prefixes[] = { "", "K", "M", "G" };
	size_t step = 0;

	if (event->kind && g_str_has_suffix(event->kind, "cycles"))
		return g_strdup_printf("%8.3f GHz", per_second / 1e9);
	for (; per_second >= 1000 && step + 1 < G_N_ELEMENTS(prefixes); step++)
		per_second /= 1000;
	return g_strdup_printf("%8.3f %s/sec", per_second, prefixes[step]);
}

/* The text after "#", or NULL.  Rates are per second that the domain ran. */
static char *derive(const struct reading *reading, const struct stat_row *row, size_t event)
{
	struct ratio_use uses[NR_RATIOS];
	size_t nr_uses = usable_ratios(reading, uses);

	if (reading->events[event].state != COUNTED)
		return NULL;
	if (is_clock(&reading->events[event]))
		return g_strdup_printf("%8.3f CPUs utilized",
				       (double)row->counts[event] / MAX(reading->elapsed_ns, 1));

	for (const struct ratio_use *use = uses; use < uses + nr_uses; use++)
		if (use->top == event && row->counts[use->bottom])
			return g_strdup_printf("%7.2f%1s %s", ratio_of(row, use), use->ratio->unit,
					       use->ratio->phrase);

	for (size_t i = 0; i < reading->nr_events; i++)
		if (is_clock(&reading->events[i]) && row->counts[i])
			return describe_rate(&reading->events[event],
					     1e9 * row->counts[event] / row->counts[i]);
	return NULL;
}

static void write_count(FILE *out, const struct reading *reading, const struct stat_row *row,
			size_t i)
{
	const struct stat_event *event = &reading->events[i];
	g_autofree char *name = escape_for_terminal(event->name), *note = derive(reading, row, i);
	g_autofree char *grouped = format_grouped(row->counts[i]);

	if (is_clock(event))
		fprintf(out, "%18.2f msec ", row->counts[i] / 1e6);
	else
		fprintf(out, "%18s      ", state_texts[event->state] ?: grouped);
	if (note)
		fprintf(out, "%-24s # %s\n", name, note);
	else
		fprintf(out, "%s\n", name);
}

static bool knows_runstates(const struct stat_row *row)
{
	static const uint64_t none[NR_RUNSTATES];

	return memcmp(row->runstates_ns, none, sizeof(none));
}

static double runstate_in_vcpus(const struct reading *reading, const struct stat_row *row,
				enum runstate state)
{
	return knows_runstates(row) ?
		       (double)row->runstates_ns[state] / MAX(reading->elapsed_ns, 1) :
		       NAN;
}

/* Each line begins with @prefix.  The clock's line is followed by the waiting and blocked time. */
static void write_counts(FILE *out, const struct reading *reading, const struct stat_row *row,
			 const char *prefix)
{
	for (size_t i = 0; i < reading->nr_events; i++) {
		fputs(prefix, out);
		write_count(out, reading, row, i);
		if (!is_clock(&reading->events[i]) || !knows_runstates(row))
			continue;
		for (enum runstate state = RUNSTATE_WAITING; state <= RUNSTATE_BLOCKED; state++)
			fprintf(out, "%s%18.2f msec %-24s # %8.3f vCPUs %s\n", prefix,
				row->runstates_ns[state] / 1e6, runstate_names[state],
				runstate_in_vcpus(reading, row, state),
				state == RUNSTATE_WAITING ? "waiting for a CPU" : "blocked");
	}
}

static char *title_of(const struct stat_row *row)
{
	if (!row->domain)
		return g_strdup("(whole host)");
	return escape_for_terminal(domain_title(row->domain->domid, row->domain->name));
}

void write_stat_text(FILE *out, const struct reading *reading)
{
	const struct stat_row *row;

	for (size_t r = 0; (row = row_at(reading, r)); r++) {
		g_autofree char *title = title_of(row);

		if (row->domain && row->domain->type != DOMAIN_UNKNOWN)
			fprintf(out,
				"\n Performance counter stats for '%s' (domain %" PRIu32 "):\n\n",
				title, row->domain->domid);
		else
			fprintf(out, "\n Performance counter stats for %s:\n\n", title);
		write_counts(out, reading, row, "");
	}
	fprintf(out, "\n%18.9f seconds time elapsed\n\n", reading->elapsed_ns / 1e9);
}

void write_stat_interval(FILE *out, const struct reading *reading, bool is_first)
{
	const struct stat_row *row;

	if (is_first)
		fprintf(out, "#%15s %-20s %18s unit events\n", "time", "domain", "counts");
	for (size_t r = 0; (row = row_at(reading, r)); r++) {
		g_autofree char *title = title_of(row);
		g_autofree char *prefix =
			g_strdup_printf("%16.9f %-20s ", reading->time_ns / 1e9, title);

		write_counts(out, reading, row, prefix);
	}
}

void write_stat_csv(FILE *out, const struct reading *reading, bool is_first)
{
	const struct stat_row *row;

	if (is_first)
		fputs("time,seconds,domain,domid,event,count\n", out);
	for (size_t r = 0; (row = row_at(reading, r)); r++) {
		g_autofree char *name = row->domain ? escape_for_csv(row->domain->name) : NULL;

		for (size_t i = 0; i < reading->nr_events; i++) {
			g_autofree char *event = escape_for_csv(reading->events[i].name);

			fprintf(out, "%.9f,%.9f,", reading->time_ns / 1e9,
				reading->elapsed_ns / 1e9);
			if (name)
				fprintf(out, "%s,%" PRIu32 ",%s,", name, row->domain->domid, event);
			else
				fprintf(out, "total,,%s,", event);
			if (reading->events[i].state == COUNTED)
				fprintf(out, "%" PRIu64 "\n", row->counts[i]);
			else
				fprintf(out, "%s\n", state_texts[reading->events[i].state]);
		}
	}
}

static json_t *row_json(const struct reading *reading, const struct stat_row *row)
{
	json_t *object = json_object(), *counts = json_object(), *figures = json_object();
	struct ratio_use uses[NR_RATIOS];
	size_t nr_uses = usable_ratios(reading, uses);

	if (row->domain) {
		json_set(object, "domain", json_text(row->domain->name));
		json_set(object, "domid", json_integer(row->domain->domid));
	}
	for (size_t i = 0; i < reading->nr_events; i++)
		json_set(counts, reading->events[i].name,
			 reading->events[i].state == COUNTED ? json_integer(row->counts[i]) :
							       json_null());
	for (const struct ratio_use *use = uses; use < uses + nr_uses; use++)
		json_set(figures, use->ratio->field,
			 row->counts[use->bottom] ? json_rounded(ratio_of(row, use), 1e4) :
						    json_null());
	for (enum runstate state = 0; state < NR_RUNSTATES; state++)
		json_set(object, runstate_names[state],
			 json_rounded(runstate_in_vcpus(reading, row, state), 1e4));
	json_set(object, "counts", counts);
	json_set(object, "ratios", figures);
	return object;
}

void write_stat_json(FILE *out, const struct reading *reading)
{
	static const char *const states[] = { "counted", "not supported", "not counted" };
	json_t *events = json_array(), *domains = json_array();
	json_auto_t *object = NULL;

	for (size_t i = 0; i < reading->nr_events; i++)
		json_array_append_new(events, json_pack("{so ss}", "name",
							json_text(reading->events[i].name), "state",
							states[reading->events[i].state]));
	for (size_t r = 0; r < reading->domains->len; r++)
		json_array_append_new(domains, row_json(reading, row_at(reading, r)));

	object = json_pack("{sf sf so so so}", "time", reading->time_ns / 1e9, "seconds",
			   reading->elapsed_ns / 1e9, "events", events, "domains", domains, "total",
			   row_json(reading, &reading->total));
	json_dumpf(object, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
	fputc('\n', out);
}
