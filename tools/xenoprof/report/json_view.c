// SPDX-License-Identifier: GPL-2.0-or-later
/* The report as JSON.  Its fields are a stable interface: add, but never change. */
#include <math.h>

#include "report/report.h"
#include "report/waits_json.h"
#include "util/text.h"

#define JSON_STYLE (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY)

static json_t *cpus_json(const struct account *account, double cpus)
{
	return json_rounded(account->ledger->knows_time ? cpus : NAN, 10000);
}

/* In seconds since 1970. */
static json_t *moment_json(int64_t clock_ns)
{
	return json_rounded(clock_ns / 1e9, 1000);
}

static void set_tally(json_t *object, const struct tally *tally)
{
	json_set(object, "samples", json_integer(tally->samples));
	json_set(object, "lost", json_integer(tally->lost));
	json_set(object, "filtered", json_integer(tally->filtered));
	json_set(object, "taken", json_integer(tally->taken));
	json_set(object, "throttled", json_integer(tally->throttled));
	json_set(object, "unresolved", json_integer(all_unresolved(tally)));
	for (enum mode mode = 0; mode < NR_MODES; mode++)
		json_set(object, mode_names[mode], json_integer(tally->modes[mode]));
}

static json_t *stacks_json(const struct account *account, const struct tally *tally)
{
	uint64_t unwound = unwound_samples(tally);
	uint64_t whole = unwound - tally->cut_short, kernel = unwound - tally->cut_in_kernel;

	if (!account->has_stacks)
		return json_null();
	return json_pack("{sI sI so sI so}", "samples", (json_int_t)unwound, "complete",
			 (json_int_t)whole, "complete_percent",
			 unwound ? json_rounded(percent(whole, unwound), 100) : json_null(),
			 "kernel_complete", (json_int_t)kernel, "kernel_complete_percent",
			 unwound ? json_rounded(percent(kernel, unwound), 100) : json_null());
}

static json_t *amount_json(const struct amount *amount)
{
	return json_pack("{sI sI}", "samples", (json_int_t)amount->samples, "count",
			 whole_count(amount->weight));
}

static void set_events(json_t *object, const struct account *account, const struct amount *amounts)
{
	const struct event_columns *columns = &account->columns;
	json_t *events, *figures;

	if (!shows_events(account))
		return;
	json_set(object, "events", events = json_object());
	for (size_t i = 0; i < columns->count; i++) {
		json_auto_t *name = json_text(event_name(account->session, columns->events[i]));
		json_t *event = amount_json(amounts ? &amounts[i] : &(struct amount){});

		json_set(event, "percent", json_rounded(column_percent(columns, amounts, i), 100));
		json_set(events, json_string_value(name), event);
	}
	json_set(object, "ratios", figures = json_object());
	for (size_t i = 0; i < columns->nr_ratios; i++) {
		double value = column_ratio(&columns->ratios[i], amounts);

		json_set(figures, columns->ratios[i].ratio->field,
			 value < 0 ? json_null() : json_rounded(value, 10000));
	}
}

static json_t *event_list_json(const struct account *account)
{
	json_t *list = json_array();

	for (size_t i = 0; i < account->columns.count; i++) {
		const struct event *event = &account->session->events[account->columns.events[i]];
		json_t *object = amount_json(&account->columns.totals[i]);

		json_set(object, "name",
			 json_text(event_name(account->session, account->columns.events[i])));
		json_set(object, "kind", json_text(event->kind));
		json_set(object, "period",
			 event->period ? json_integer(event->period) : json_null());
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *symbols_json(const struct domain *domain, const struct tally *tally, enum mode mode)
{
	const struct image *image = main_image(domain->images) ?: &(const struct image){};
	uint64_t samples = tally->modes[mode];
	json_t *object = json_object();

	json_set(object, "file", json_text(image->file));
	json_set(object, "found_by", json_text(image->found_by));
	json_set(object, "build_id", json_text(image->build_id));
	json_set(object, "running_build_id", json_text(domain->facts.build_id));
	json_set(object, "release", json_text(domain->facts.release));
	json_set(object, "verified", json_boolean(image->verified));
	json_set(object, "slide", image->slide_found_by ? json_address(image->slide) : json_null());
	json_set(object, "slide_found_by", json_text(image->slide_found_by));
	json_set(object, "resolved_percent",
		 samples ? json_rounded(percent(samples - tally->unresolved[mode], samples), 100) :
			   json_null());
	json_set(object, "note", json_text(domain->no_symbols_reason));
	return object;
}

static json_t *entry_json(const struct account *account, const struct domain_entry *entry)
{
	const struct domain *domain = entry->domain;
	const struct tally *tally = &entry->tally;
	json_t *object = json_object();

	json_set(object, "domain", json_text(domain->name));
	json_set(object, "domid", json_integer(domain->domid));
	json_set(object, "uuid", json_text(domain->uuid));
	json_set(object, "type", json_text(domain_type_names[domain->type]));
	json_set(object, "pvh",
		 domain->type == DOMAIN_PV  ? json_false() :
		 domain->pvh == PVH_UNKNOWN ? json_null() :
					      json_boolean(domain->pvh == PVH_YES));
	json_set(object, "cpus", cpus_json(account, entry->use.with_idle));
	for (enum mode mode = 0; mode < MODE_IDLE; mode++) {
		g_autofree char *name = g_strconcat(mode_names[mode], "_cpus", NULL);

		json_set(object, name, cpus_json(account, entry->use.modes[mode]));
	}
	json_set(object, "unsampled_cpus", cpus_json(account, entry->use.unknown));
	set_vcpu_times(object, account, domain);
	json_set(object, "backend_cpus", json_rounded(entry->backend_cpus, 10000));
	json_set(object, "active", json_boolean(domain->processes));
	set_tally(object, tally);
	json_set(object, "stacks", stacks_json(account, tally));
	set_events(object, account, entry->amounts);
	json_set(object, "symbols", symbols_json(domain, tally, MODE_KERNEL));
	return object;
}

static json_t *cell_json(const struct cell *cell, enum key key)
{
	if (!cell->is_known || cell->text)
		return json_text(cell->text);
	if (key == KEY_TIME)
		return moment_json(cell->number);
	return is_address_key(key) ? json_address(cell->number) : json_integer(cell->number);
}

json_t *keys_json(const struct key_list *by, const struct row *row)
{
	json_t *object = json_object();

	for (size_t k = 0; k < by->count; k++) {
		enum key key = by->keys[k];

		json_set(object, key_names[key], cell_json(&row->cells[key], key));
		if (key == KEY_DOMAIN)
			json_set(object, "domid", json_integer(row->cells[key].number));
	}
	return object;
}

static json_t *row_json(const struct account *account, const struct row *row)
{
	json_t *object = keys_json(&account->options->by, row);

	if (row->cells[KEY_ADDRESS].is_known && row->cells[KEY_SYMBOL].is_known)
		json_set(object, "offset", json_integer(row->offset));
	json_set(object, "samples", json_integer(row->samples));
	json_set(object, "percent", json_rounded(row_percent(&account->set, row), 100));
	if (row->cells[KEY_TIME].is_known) {
		json_set(object, "seconds", json_rounded(row->seconds, 1e6));
		json_set(object, "cpus", cpus_json(account, row->cpus));
	}
	if (has_runstate_rows(account)) {
		json_set(object, "waiting", json_rounded(row->waiting, 10000));
		json_set(object, "blocked", json_rounded(row->blocked, 10000));
	}
	json_set(object, "irqs_off", json_integer(row->irqs_off));
	set_events(object, account, row->amounts);
	return object;
}

static json_t *calls_json(const struct account *account, const struct graph_node *node,
			  enum direction direction)
{
	json_t *list = json_array();

	for (size_t i = 0; i < node->calls[direction]->len; i++) {
		const struct call *call = node->calls[direction]->pdata[i];
		json_t *object = keys_json(&account->options->by, call->ends[direction]->row);

		json_set(object, "samples", json_integer(call->amount.samples));
		json_set(object, "percent",
			 json_rounded(graph_percent(account, call->amount), 100));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *node_json(const struct account *account, const struct graph_node *node)
{
	json_t *object = keys_json(&account->options->by, node->row);

	json_set(object, "self", json_integer(node->row->samples));
	json_set(object, "self_percent",
		 json_rounded(graph_percent(account, node->row->amounts[0]), 100));
	json_set(object, "total", json_integer(node->total.samples));
	json_set(object, "total_percent", json_rounded(graph_percent(account, node->total), 100));
	json_set(object, "callers", calls_json(account, node, CALLERS));
	json_set(object, "callees", calls_json(account, node, CALLEES));
	return object;
}

static void set_time(json_t *object, const struct account *account)
{
	const struct session *session = account->session;
	const struct stretch *whole = &account->ledger->whole;
	bool is_dated = session->info.started_ns;
	json_t *gaps = json_array();

	json_set(object, "seconds", json_rounded(session->elapsed_ns / 1e9, 1e6));
	json_set(object, "since", is_dated ? moment_json(session->since_ns) : json_null());
	json_set(object, "until", is_dated ? moment_json(session->until_ns) : json_null());
	for (size_t i = 0; i < session->gaps->len; i++) {
		const struct gap *gap = &g_array_index(session->gaps, struct gap, i);

		json_array_append_new(gaps,
				      json_pack("{so so}", "since", moment_json(gap->since_ns),
						"until", moment_json(gap->until_ns)));
	}
	json_set(object, "gaps", gaps);
	json_set(object, "busy_cpus", cpus_json(account, whole->busy));
	json_set(object, "idle_cpus", cpus_json(account, whole->idle));
	json_set(object, "unaccounted_cpus", cpus_json(account, whole->unaccounted));
	json_set(object, "profiler_cpus", cpus_json(account, profiler_cpus(account)));
}

static json_t *capabilities_json(const struct session_info *info)
{
	json_t *names = json_array();

	for (enum capability i = 0; i < NR_CAPABILITIES; i++)
		if (source_can(info, i))
			json_array_append_new(names, json_string(capability_names[i]));
	return names;
}

static json_t *header_json(const struct account *account)
{
	const struct session *session = account->session;
	json_t *object = json_object();

	set_tally(object, &account->total);
	json_set(object, "selected", json_integer(account->matched));
	json_set(object, "stacks", stacks_json(account, &account->total));
	set_time(object, account);
	json_set(object, "backend", json_text(session->info.backend));
	json_set(object, "arch", json_text(session->info.arch));
	json_set(object, "sees", capabilities_json(&session->info));
	json_set(object, "source", json_text(session->info.source));
	json_set(object, "device", json_text(session->info.device));
	json_set(object, "rate",
		 session->info.rate ? json_integer(session->info.rate) : json_null());
	json_set(object, "achieved_rate", json_rounded(achieved_rate(account->ledger), 10));
	json_set(object, "cpus",
		 session->info.cpus ? json_integer(session->info.cpus) : json_null());
	json_set(object, "host", json_text(session->info.host));
	json_set(object, "events", event_list_json(account));
	json_set(object, "complete", json_boolean(session->is_complete));
	json_set(object, "warnings", json_texts(account->warnings));
	json_set(object, "xen_symbols",
		 symbols_json(session_hypervisor(session), &account->total, MODE_XEN));
	return object;
}

/* Elements are written one at a time, each on a line, since there can be millions. */
static void write_element(FILE *out, json_t *element, bool *is_first)
{
	fputs(*is_first ? "\n  " : ",\n  ", out);
	json_dumpf(element, out, JSON_STYLE);
	json_decref(element);
	*is_first = false;
}

void write_json(FILE *out, const struct account *account, const GArray *findings)
{
	json_auto_t *header = header_json(account);
	bool is_first = true;

	json_set(header, "findings", findings_json(findings));
	if (account->options->with_waits)
		json_set(header, "waits", waits_json(account));
	fputc('{', out);
	json_dumpf(header, out, JSON_STYLE | JSON_EMBED);

	fputs(",\n \"domains\": [", out);
	for (size_t i = 0; i < account->entries->len; i++)
		if (account_entry(account, i)->is_shown)
			write_element(out, entry_json(account, account_entry(account, i)),
				      &is_first);

	fputs("],\n \"rows\": [", out);
	is_first = true;
	for (size_t i = 0; i < account->set.rows->len; i++)
		write_element(out, row_json(account, account->set.rows->pdata[i]), &is_first);

	if (account->graph) {
		fputs("],\n \"callgraph\": [", out);
		is_first = true;
		for (size_t i = 0; i < account->graph->shown->len; i++)
			write_element(out, node_json(account, account->graph->shown->pdata[i]),
				      &is_first);
	}
	fputs("]}\n", out);
}
