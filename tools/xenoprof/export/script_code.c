// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/script_code.h"

#include "symbols/perf_code.h"

void number_programs(const struct session *session)
{
	uint32_t count = 0;

	for (uint32_t key = 0; key < session->by_key->len; key++) {
		const struct domain *domain = session_domain(session, key);

		for (size_t i = 0; domain && i < domain->programs->len; i++)
			((struct image *)domain->programs->pdata[i])->id = ++count;
	}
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

static void write_program(struct script *script, const struct domain *domain,
			  const struct image *program)
{
	json_t *line = line_about(script, "program", domain);

	set_count(line, "program", program->id);
	set_text(line, "path", program->path);
	set_text(line, "name", program->name);
	set_text(line, "file", program->file);
	set_text(line, "found_by", program->found_by);
	set_text(line, "build_id", program->build_id);
	json_set(line, "verified", json_boolean(program->verified));
	if (is_by_offset(program))
		json_set(line, "by_offset", json_true());
	set_address(line, "slide", program->slide);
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
	json_set(line, "pid", json_integer(event->pid));
	set_count(line, "time_ns", event->time_ns);
	set_text(line, "name", event->name);
	set_text(line, "container", event->container);
	set_count(line, "parent", event->parent);
	set_address(line, "start", mapping->start);
	set_address(line, "end", mapping->end);
	set_address(line, "bias", mapping->bias);
	set_count(line, "program", mapping->program ? mapping->program->id : 0);
	write_line(script, line);
}

/*
 * A change from just before an agent found a process is stored after the record that begins the
 * process, and takes effect only then.  "import" sorts by time, so it needs that later time.
 * @begun has each pid's last event other than a mapping or a renaming.
 */
static uint64_t effective_time(const struct domain *domain, const struct process_event *event,
			       GHashTable *begun)
{
	void *pid = GUINT_TO_POINTER(event->pid);
	const struct process_event *last = g_hash_table_lookup(begun, pid);

	if (event->change == PROCESS_MAPS || event->change == PROCESS_RENAMED)
		return last && !find_process(domain->processes, event->pid, event->time_ns) ?
			       MAX(event->time_ns, last->time_ns) :
			       event->time_ns;
	if (event->change != PROCESSES_UNKNOWN)
		g_hash_table_insert(begun, pid, (void *)event);
	return event->time_ns;
}

/* Events before the window define the processes in it, so only later events are left out. */
static void write_process_events(struct script *script, const struct domain *domain,
				 uint64_t until_ns)
{
	const struct process_event *events = (const void *)domain->process_events->data;
	g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < domain->process_events->len; i++) {
		struct process_event event = events[i];

		event.time_ns = effective_time(domain, &events[i], begun);
		if (event.time_ns < until_ns)
			write_process_event(script, domain, &event);
	}
}

void write_processes(struct script *script, const struct part *part)
{
	const struct session *session = script->session;
	bool is_last = part == session_part(session, session->parts->len - 1);

	/* The next part lists the running processes again. */
	const struct process_event end = { .change = PROCESSES_UNKNOWN,
					   .time_ns = part->last_ns + 1 };

	for (size_t i = 0; i < session->domains->len; i++) {
		const struct domain *domain = session->domains->pdata[i];

		if (!domain->process_events)
			continue;
		write_process_events(script, domain,
				     is_last ? part->until_ns : MIN(part->until_ns, end.time_ns));
		if (!is_last)
			write_process_event(script, domain, &end);
	}
}

void write_images(struct script *script, const struct domain *domain)
{
	for (size_t i = 0; i < domain->images->len; i++)
		write_image(script, domain, domain->images->pdata[i]);
	for (size_t i = 0; i < domain->programs->len; i++)
		write_program(script, domain, domain->programs->pdata[i]);
}
