// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/script.h"

#include "account/names.h"
#include "util/text.h"

struct script {
	FILE *out;
	const struct session *session;
	struct names *names;
	GHashTable *generations; /* By domain, for those that have been written. */
	GHashTable *uses; /* By domid: how many domains have had it. */
	GHashTable *hit; /* The symbols that samples lie in. */
	uint32_t programs;
};

static void set_text(json_t *object, const char *name, const char *text)
{
	if (text)
		json_set(object, name, json_text(text));
}

static void set_address(json_t *object, const char *name, uint64_t address)
{
	if (address)
		json_set(object, name, json_address(address));
}

static void set_count(json_t *object, const char *name, uint64_t count)
{
	if (count)
		json_set(object, name, json_integer(count));
}

static void set_id(json_t *object, const char *name, uint32_t id)
{
	if (id != UNKNOWN_ID)
		json_set(object, name, json_integer(id));
}

static void write_line(const struct script *script, json_t *line)
{
	g_autofree char *text = json_dumps(line, JSON_ENSURE_ASCII);

	fprintf(script->out, "%s\n", text);
	json_decref(line);
}

static json_t *line_about(const struct script *script, const char *type,
			  const struct domain *domain)
{
	json_t *line = json_pack("{ss}", "type", type);

	if (domain->key != XEN_KEY) {
		json_set(line, "domid", json_integer(domain->domid));
		set_count(line, "generation",
			  GPOINTER_TO_UINT(g_hash_table_lookup(script->generations, domain)));
	}
	return line;
}

static void write_domain(struct script *script, const struct domain *domain)
{
	void *domid = GUINT_TO_POINTER(domain->domid);
	const struct kernel_facts *facts = &domain->facts;
	json_t *line;
	void *uses;

	if (g_hash_table_contains(script->generations, domain))
		return;
	uses = g_hash_table_lookup(script->uses, domid);
	g_hash_table_insert(script->generations, (void *)domain, uses);
	g_hash_table_insert(script->uses, domid, GUINT_TO_POINTER(GPOINTER_TO_UINT(uses) + 1));

	line = line_about(script, domain->key == XEN_KEY ? "xen" : "domain", domain);
	if (domain->key != XEN_KEY)
		set_text(line, "name", domain->name);
	set_text(line, "uuid", domain->uuid);
	set_text(line, "guest_type", domain_type_names[domain->type]);
	if (domain->pvh != PVH_UNKNOWN)
		json_set(line, "pvh", json_boolean(domain->pvh == PVH_YES));
	set_count(line, "vcpus", domain->vcpus);
	set_text(line, "build_id", facts->build_id);
	set_text(line, "release", facts->release);
	set_address(line, "text_start", facts->text_start);
	set_address(line, "text_end", facts->text_end);
	set_address(line, "syscall_entry", facts->syscall_entry);
	set_text(line, "found_by", facts->found_by);
	set_text(line, "note", domain->no_symbols_reason);
	set_text(line, "sysroot", domain->sysroot);
	write_line(script, line);
}

static void set_place(struct script *script, json_t *object, const struct domain *domain,
		      const struct sample *sample, struct frame frame)
{
	struct location location = session_locate(
		script->session, domain, sample_process(domain, sample), frame, sample->time_ns);

	set_text(object, "mode", mode_names[frame.mode]);
	json_set(object, "ip", json_address(frame.ip));
	if (location.image)
		set_text(object, "image", location.image->name);
	if (location.symbol) {
		set_text(object, "symbol", function_name(script->names, location));
		g_hash_table_add(script->hit, (void *)location.symbol);
	}
}

static void write_sample(void *context, const struct domain *domain, const struct sample *sample)
{
	struct script *script = context;
	const struct process *process = sample_process(domain, sample);
	json_t *line, *stack;

	write_domain(script, domain);
	line = line_about(script, "sample", domain);
	set_place(script, line, domain, sample, (struct frame){ sample->ip, sample->mode });
	if (!(sample->flags & SAMPLE_UNTIMED))
		json_set(line, "time_ns", json_integer(sample->time_ns));
	set_id(line, "cpu", sample->cpu);
	set_id(line, "vcpu", sample->vcpu);
	set_id(line, "pid", sample->pid);
	set_id(line, "tid", sample->tid);
	set_text(line, "process", process ? process->name : NULL);
	set_text(line, "event", script->session->events[sample->event].name);
	set_count(line, "period", sample->period);
	set_address(line, "address_space", sample->address_space);
	if (sample->flags & SAMPLE_IRQS_OFF)
		json_set(line, "irqs_off", json_true());
	if (sample->flags & SAMPLE_NESTED)
		json_set(line, "nested", json_true());

	if (sample->flags & SAMPLE_CUT_SHORT)
		json_set(line, "cut_short", json_true());
	if (sample->depth) {
		json_set(line, "stack", stack = json_array());
		for (unsigned int i = 0; i < sample->depth; i++) {
			json_t *frame = json_object();

			set_place(script, frame, domain, sample, sample->stack[i]);
			json_array_append_new(stack, frame);
		}
	}
	write_line(script, line);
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

static json_t *hit_symbols(const struct script *script, const struct image *image)
{
	json_t *symbols = json_array();

	for (size_t i = 0; i < image->table->count; i++) {
		const struct symbol *symbol = symtab_at(image->table, i);

		if (g_hash_table_contains(script->hit, symbol))
			json_array_append_new(
				symbols,
				json_pack("[oIo]", json_address(image->base + symbol->offset),
					  (json_int_t)symbol->size,
					  json_text(symtab_name(image->table, symbol))));
	}
	return symbols;
}

static void write_image(struct script *script, const struct domain *domain,
			const struct image *image)
{
	json_t *line = line_about(script, domain->key == XEN_KEY ? "xen_image" : "image", domain);

	set_text(line, "name", image->name);
	json_set(line, "module", json_boolean(image->kind == IMAGE_MODULE));
	json_set(line, "start", json_address(image->start));
	json_set(line, "end", json_address(image->end));
	set_count(line, "from_ns", image->from_ns);
	if (image->until_ns != TIME_FOREVER)
		json_set(line, "until_ns", json_integer(image->until_ns));
	set_text(line, "file", image->file);
	set_text(line, "found_by", image->found_by);
	set_text(line, "build_id", image->build_id);
	json_set(line, "verified", json_boolean(image->verified));
	set_address(line, "slide", image->slide);
	set_text(line, "slide_found_by", image->slide_found_by);
	json_set(line, "symbols", hit_symbols(script, image));
	write_line(script, line);
}

static void write_program(struct script *script, const struct domain *domain, struct image *program)
{
	json_t *line = line_about(script, "program", domain);

	set_count(line, "program", program->id = ++script->programs);
	set_text(line, "path", program->path);
	set_text(line, "name", program->name);
	set_text(line, "file", program->file);
	set_text(line, "found_by", program->found_by);
	set_text(line, "build_id", program->build_id);
	json_set(line, "verified", json_boolean(program->verified));
	json_set(line, "stripped", json_boolean(!program->has_all_symbols));
	json_set(line, "symbols", hit_symbols(script, program));
	write_line(script, line);
}

static void write_process_event(struct script *script, const struct domain *domain,
				const struct process_event *event)
{
	const struct mapping *mapping = &event->mapping;
	json_t *line = line_about(script, "process", domain);

	set_text(line, "change", process_change_names[event->change]);
	set_id(line, "pid", event->pid);
	set_count(line, "time_ns", event->time_ns);
	set_text(line, "name", event->name);
	set_count(line, "parent", event->parent);
	set_address(line, "start", mapping->start);
	set_address(line, "end", mapping->end);
	set_address(line, "bias", mapping->bias);
	set_count(line, "program", mapping->program ? mapping->program->id : 0);
	write_line(script, line);
}

static void write_rest_of_domain(struct script *script, const struct domain *domain)
{
	const struct counts counts =
		span_list_totals(session_part(script->session, 0)->spans, domain->key);

	write_domain(script, domain);
	for (enum count i = 0; i < NR_COUNTS; i++)
		write_count(script, count_names[i], domain, counts.of[i]);
	write_count(script, "taken", domain, counts.taken);
	for (size_t i = 0; i < domain->images->len; i++)
		write_image(script, domain, domain->images->pdata[i]);
	for (size_t i = 0; i < domain->programs->len; i++)
		write_program(script, domain, domain->programs->pdata[i]);
	for (size_t i = 0; domain->process_events && i < domain->process_events->len; i++)
		write_process_event(
			script, domain,
			&g_array_index(domain->process_events, struct process_event, i));
}

static json_t *session_line(const struct session *session)
{
	json_t *line = json_pack("{ss}", "type", "session");

	set_text(line, "source", session->info.source);
	set_text(line, "device", session->info.device);
	set_text(line, "host", session->info.host);
	set_count(line, "rate", session->info.rate);
	set_count(line, "cpus", session->info.cpus);
	set_count(line, "started", session->info.started_ns / NS_PER_SECOND);
	set_count(line, "stack_depth", session->info.stack_depth);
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

void write_script(FILE *out, struct session *session, const struct symbol_choices *choices)
{
	g_autoptr(GHashTable) generations = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) hit = g_hash_table_new(NULL, NULL);
	struct script script = { out, session, names_create(choices), generations, uses, hit, 0 };

	write_line(&script, session_line(session));
	for (size_t i = 0; i < MAX_EVENTS; i++)
		if (session->events[i].name)
			write_line(&script, event_line(&session->events[i]));
	for (size_t i = 0; i < session->warnings->len; i++)
		write_warning(&script, session->warnings->pdata[i]);
	for (size_t i = 0; i < session->domains->len; i++)
		write_domain(&script, session->domains->pdata[i]);

	session_read_samples(session, write_sample, &script);
	if (session->damaged_chunks)
		write_warning(&script, "the session was damaged before it was written as lines");
	names_destroy(script.names);

	write_rest_of_domain(&script, session->xen);
	for (size_t i = 0; i < session->domains->len; i++)
		write_rest_of_domain(&script, session->domains->pdata[i]);
	write_line(&script,
		   json_pack("{ss sI sI sb}", "type", "end", "elapsed_ns", session->elapsed_ns,
			     "ticks", session_part(session, 0)->spans->clock.ticks, "complete",
			     session->is_complete));
}
