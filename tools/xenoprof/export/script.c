// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/script.h"

#include "export/script_code.h"
#include "export/script_counts.h"
#include "export/script_samples.h"
#include "export/script_vcpus.h"

struct pass {
	struct script script;
	struct script_counts counts;
	struct sample_lines *samples;
	size_t nr_warnings; /* How many have been written. */
};

static json_t *session_line(const struct session *session)
{
	json_t *line = json_pack("{ss}", "type", "session"), *sees = json_array();

	set_text(line, "source", session->info.source);
	set_text(line, "device", session->info.device);
	set_text(line, "host", session->info.host);
	set_count(line, "rate", session->info.rate);
	set_count(line, "cpus", session->info.cpus);
	set_count(line, "started", session->info.started_ns / NS_PER_SECOND);
	set_count(line, "started_fraction_ns", session->info.started_ns % NS_PER_SECOND);
	set_count(line, "stack_depth", session->info.stack_depth);
	set_text(line, "arch", session->info.arch);
	set_text(line, "backend", session->info.backend);
	for (enum capability i = 0; i < NR_CAPABILITIES; i++)
		if (source_can(&session->info, i))
			json_array_append_new(sees, json_string(capability_names[i]));
	json_set(line, "sees", sees);
	return line;
}

static json_t *event_line(const struct event *event)
{
	json_t *line = json_pack("{ss}", "type", "event");

	set_text(line, "event", event->name);
	set_text(line, "kind", event->kind);
	set_count(line, "period", event->period);
	return line;
}

static void write_warning(struct script *script, const char *text)
{
	write_line(script, json_pack("{ss so}", "type", "warning", "text", json_text(text)));
}

static void write_new_warnings(struct pass *pass)
{
	const GPtrArray *warnings = pass->script.session->warnings;

	while (pass->nr_warnings < warnings->len)
		write_warning(&pass->script, warnings->pdata[pass->nr_warnings++]);
}

static void begin_part(void *context, const struct part *part)
{
	ledger_begin_part(((struct pass *)context)->counts.ledger, part);
}

static void take_outside(void *context, const struct domain *domain, const struct sample *sample)
{
	ledger_add_sample(((struct pass *)context)->counts.ledger, domain, sample);
}

static void take(void *context, const struct domain *domain, const struct sample *sample)
{
	struct pass *pass = context;

	ledger_add_sample(pass->counts.ledger, domain, sample);
	note_sample_time(&pass->counts.times, sample);
	write_sample(pass->samples, domain, sample);
}

static void take_vcpu_times(void *context, G_GNUC_UNUSED const struct part *part,
			    const struct vcpu_times *times)
{
	struct pass *pass = context;

	note_time_range(&pass->counts.times, times->from_ns, times->until_ns);
	write_vcpu_times(&pass->script, times);
}

static void end_part(void *context, const struct part *part)
{
	struct pass *pass = context;

	write_spans(&pass->counts, part);
	write_processes(&pass->script, part);
}

static void write_head(struct pass *pass)
{
	struct script *script = &pass->script;
	const struct session *session = script->session;

	write_line(script, session_line(session));
	for (size_t i = 0; i < MAX_EVENTS; i++)
		if (session->events[i].name)
			write_line(script, event_line(&session->events[i]));
	write_new_warnings(pass);
	for (size_t i = 0; i < session->domains->len; i++)
		write_domain(script, session->domains->pdata[i]);
}

static void write_tail(struct pass *pass)
{
	struct script *script = &pass->script;
	const struct session *session = script->session;

	finish_spans(&pass->counts);
	write_new_warnings(pass);
	if (session->damaged_chunks)
		write_warning(script, "the session was damaged before it was written as lines");

	write_domain(script, session->xen);
	write_images(script, session->xen);
	for (size_t i = 0; i < session->domains->len; i++) {
		const struct domain *domain = session->domains->pdata[i];

		write_domain(script, domain);
		write_schedulings(script, domain);
		write_totals(&pass->counts, domain);
		write_images(script, domain);
	}
	write_line(script,
		   json_pack("{ss sI sI sb}", "type", "end", "elapsed_ns", session->elapsed_ns,
			     "ticks", pass->counts.ticks, "complete", session->is_complete));
}

void write_script(FILE *out, struct session *session, const struct symbol_choices *choices)
{
	static const struct session_visitor visitor = { .begin_part = begin_part,
							.sample = take,
							.sample_outside = take_outside,
							.end_part = end_part,
							.vcpu_times = take_vcpu_times };
	g_autoptr(GHashTable) generations = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) hit = g_hash_table_new(NULL, NULL);
	struct pass pass = { .script = { out, session, generations, uses, hit } };

	script_counts_init(&pass.counts, &pass.script);
	pass.samples = sample_lines_create(&pass.script, choices);
	number_programs(session);

	write_head(&pass);
	session_visit(session, &visitor, &pass);
	write_tail(&pass);

	sample_lines_destroy(pass.samples);
	script_counts_deinit(&pass.counts);
}
