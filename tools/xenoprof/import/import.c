// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include <sys/stat.h>
#include <errno.h>

#include "import/fields.h"
#include "import/import_code.h"
#include "import/import_counts.h"
#include "import/import_vcpus.h"
#include "util/text.h"
#include "util/progress.h"

#define LINES_A_STEP 4096
#define MAX_LINE (16 << 20)
#define MAX_PUNCTUATION (2 << 20)
#define MAX_TITLE_LINES 20

struct import {
	struct builder *builder;
	struct imported_code *code;
	struct imported_counts *counts;
	struct imported_vcpus *vcpus;
	struct import_result *result;
	GHashTable *by_id; /* Domains, by generation and domid. */
	struct sample_times times;
	uint64_t elapsed_ns, ticks, capabilities;
	bool has_capabilities;
	uint64_t line_number, records;
};

/* A domain need not be declared, nor declared before its samples. */
static struct domain *domain_of(struct import *import, const struct fields *line)
{
	uint64_t domid = field_number(line, "domid", IDLE_DOMID, 0);
	void *id = GSIZE_TO_POINTER(field_number(line, "generation", UINT32_MAX, 0) << 16 | domid);
	struct domain *domain = g_hash_table_lookup(import->by_id, id);

	field_require(line, "domid");
	if (domain)
		return domain;
	domain = builder_add_domain(import->builder, domid, NULL);
	if (!domain) {
		field_reject(line, "generation",
			     "such that there are fewer than a million domains");
		return import->builder->xen;
	}
	g_hash_table_insert(import->by_id, id, domain);
	return domain;
}

/* The key of the domain that an object in the line names, or 0 if it has no such field. */
static uint32_t domain_named_by(struct import *import, const struct fields *line, const char *name)
{
	const struct fields inner = { json_object_get(line->object, name), line->error };

	if (!field_is_there(line, name))
		return 0;
	if (!json_is_object(inner.object))
		field_reject(line, name, "an object with a \"domid\"");
	return domain_of(import, &inner)->key;
}

static void read_session(struct import *import, const struct fields *line)
{
	struct session_info *info = &import->builder->info;
	uint64_t fraction_ns = field_number(line, "started_fraction_ns", NS_PER_SECOND - 1, 0);

	field_take_text(&info->source, line, "source");
	field_take_text(&info->device, line, "device");
	field_take_text(&info->host, line, "host");
	field_take_text(&info->arch, line, "arch");
	field_take_text(&info->backend, line, "backend");
	info->rate = field_number(line, "rate", UINT32_MAX, 0);
	info->cpus = field_number(line, "cpus", UINT32_MAX, 0);
	info->started_ns = start_from_seconds(field_number(line, "started", INT64_MAX, 0));
	info->started_ns += info->started_ns ? fraction_ns : 0;
	info->stack_depth = field_number(line, "stack_depth", MAX_STACK_DEPTH + 1, 0);
	import->has_capabilities = field_is_there(line, "sees");
	import->capabilities = field_choices(line, "sees", capability_names, NR_CAPABILITIES);
}

static void read_end(struct import *import, const struct fields *line)
{
	import->elapsed_ns = field_number(line, "elapsed_ns", INT64_MAX, 0);
	import->ticks = field_number(line, "ticks", INT64_MAX, 0);
	import->result->is_complete =
		!field_is_there(line, "complete") || field_flag(line, "complete");
}

static void read_warning(struct import *import, const struct fields *line)
{
	put_warning(import->builder->stream, field_text(line, "text"));
}

static void read_facts(struct domain *domain, const struct fields *line)
{
	struct kernel_facts *facts = &domain->facts;

	field_take_text(&facts->build_id, line, "build_id");
	for (char *digit = facts->build_id; digit && *digit; digit++)
		*digit = g_ascii_tolower(*digit);
	field_take_text(&facts->release, line, "release");
	field_take_text(&facts->found_by, line, "found_by");
	field_take_text(&domain->no_symbols_reason, line, "note");
	facts->text_start = field_address(line, "text_start") ?: facts->text_start;
	facts->text_end = field_address(line, "text_end") ?: facts->text_end;
	facts->syscall_entry = field_address(line, "syscall_entry") ?: facts->syscall_entry;
}

static void read_xen(struct import *import, const struct fields *line)
{
	read_facts(import->builder->xen, line);
}

static void read_guest_type(struct domain *domain, const struct fields *line)
{
	enum { TYPE_PVH = NR_DOMAIN_TYPES };
	const char *const names[] = { [DOMAIN_PV] = domain_type_names[DOMAIN_PV],
				      [DOMAIN_HVM] = domain_type_names[DOMAIN_HVM],
				      [TYPE_PVH] = "pvh" };
	size_t type = field_choice(line, "guest_type", names, G_N_ELEMENTS(names));
	bool has_flag = field_is_there(line, "pvh"), flag = field_flag(line, "pvh");

	if (has_flag && type == (flag ? DOMAIN_PV : TYPE_PVH))
		field_reject(line, "pvh", flag ? "false for a PV guest" : "true for a PVH guest");
	if (flag || type == TYPE_PVH) {
		domain->type = DOMAIN_HVM;
		domain->pvh = PVH_YES;
	} else {
		domain->type = type ?: domain->type;
		if (has_flag || type)
			domain->pvh = has_flag ? PVH_NO : PVH_UNKNOWN;
	}
}

static void read_domain(struct import *import, const struct fields *line)
{
	struct domain *domain = domain_of(import, line);

	field_require(line, "name");
	field_take_text(&domain->name, line, "name");
	field_take_text(&domain->uuid, line, "uuid");
	field_take_text(&domain->sysroot, line, "sysroot");
	read_guest_type(domain, line);
	domain->vcpus = field_number(line, "vcpus", UINT32_MAX, domain->vcpus);
	domain->facts.is_pv = domain->type == DOMAIN_PV;
	read_facts(domain, line);
}

/* An event has a name, or just a number.  Samples that name none are of event 0. */
static uint32_t read_event(struct import *import, const struct fields *line)
{
	const json_t *value = json_object_get(line->object, "event");
	g_autofree char *name = NULL;

	if (json_is_number(value))
		name = g_strdup_printf("%" PRIu64, field_number(line, "event", UINT32_MAX, 0));
	else
		field_take_text(&name, line, "event");

	for (uint32_t i = 0; i < MAX_EVENTS; i++) {
		struct event *event = &import->builder->events[i];

		if (!event->name)
			*event = (struct event){ .name = g_strdup(name ?: ""),
						 .kind = g_strdup(name) };
		if (!strcmp(event->name, name ?: ""))
			return i;
	}
	field_reject(line, "event", "one of at most " G_STRINGIFY(MAX_EVENTS) " different ones");
	return 0;
}

static void read_event_line(struct import *import, const struct fields *line)
{
	struct event *event = &import->builder->events[read_event(import, line)];

	field_require(line, "event");
	g_clear_pointer(&event->kind, g_free);
	field_take_text(&event->kind, line, "kind");
	event->period = field_number(line, "period", MAX_COUNT, 0);
}

static struct frame read_frame(const struct fields *fields)
{
	field_require(fields, "mode");
	field_require(fields, "ip");
	return (struct frame){ .ip = field_address(fields, "ip"),
			       .mode = field_choice(fields, "mode", mode_names, NR_MODES) };
}

static void read_sample(struct import *import, const struct fields *line)
{
	const struct domain *domain = domain_of(import, line);
	const json_t *stack = field_array(line, "stack", MAX_STACK_DEPTH);
	struct frame frames[MAX_STACK_DEPTH], top = read_frame(line);
	struct sample sample = {
		.time_ns = field_number(line, "time_ns", INT64_MAX, 0),
		.ip = top.ip,
		.mode = top.mode,
		.address_space = field_address(line, "address_space"),
		.period = field_number(line, "period", MAX_COUNT, 0),
		.domain = domain->key,
		.vcpu = field_number(line, "vcpu", UNKNOWN_ID - 1, UNKNOWN_ID),
		.cpu = field_number(line, "cpu", UNKNOWN_ID - 1, UNKNOWN_ID),
		.pid = field_number(line, "pid", UNKNOWN_ID - 1, UNKNOWN_ID),
		.tid = field_number(line, "tid", UNKNOWN_ID - 1, UNKNOWN_ID),
		.event = read_event(import, line),
		.flags = (field_flag(line, "irqs_off") ? SAMPLE_IRQS_OFF : 0) |
			 (field_flag(line, "nested") ? SAMPLE_NESTED : 0) |
			 (field_flag(line, "cut_short") ? SAMPLE_CUT_SHORT : 0) |
			 (field_is_there(line, "time_ns") ? 0 : SAMPLE_UNTIMED),
		.tags = { domain_named_by(import, line, "serves"),
			  field_choice(line, "service", service_names, NR_SERVICES),
			  domain_named_by(import, line, "waiter") },
		.depth = json_array_size(stack),
		.stack = frames,
	};

	for (unsigned int i = 0; i < sample.depth; i++)
		frames[i] = read_frame(&(struct fields){ json_array_get(stack, i), line->error });
	if (fields_failed(line))
		return;

	builder_add_sample(import->builder, domain, &sample);
	note_sample_time(&import->times, &sample);
}

static void read_taken(struct import *import, const struct fields *line)
{
	import_taken(import->counts, domain_of(import, line), line);
}

static void read_span(struct import *import, const struct fields *line)
{
	const json_t *counts = field_array(line, "counts", MAX_DOMAIN_KEY);
	uint64_t from_ns = import_span(import->counts, line, import->line_number);

	for (size_t i = 0; i < json_array_size(counts) && !fields_failed(line); i++) {
		const struct fields entry = { json_array_get(counts, i), line->error };

		import_span_counts(import->counts, domain_of(import, &entry), from_ns, &entry);
	}
}

static void read_vcpus(struct import *import, const struct fields *line)
{
	const json_t *counts = field_array(line, "counts", MAX_DOMAIN_KEY);

	import_vcpu_times(import->vcpus, line, import->line_number, &import->times);
	for (size_t i = 0; i < json_array_size(counts) && !fields_failed(line); i++) {
		const struct fields entry = { json_array_get(counts, i), line->error };
		const struct domain *domain = domain_of(import, &entry);

		import_vcpu_counts(import->vcpus, domain, domain_named_by(import, &entry, "behind"),
				   &entry);
	}
}

static void read_scheduling(struct import *import, const struct fields *line)
{
	import_scheduling(import->vcpus, domain_of(import, line), line);
}

static void read_image(struct import *import, const struct fields *line)
{
	import_image(import->code, domain_of(import, line), line);
}

static void read_xen_image(struct import *import, const struct fields *line)
{
	import_image(import->code, import->builder->xen, line);
}

static void read_program(struct import *import, const struct fields *line)
{
	import_program(import->code, domain_of(import, line), line);
}

static void read_process(struct import *import, const struct fields *line)
{
	import_process_event(import->code, domain_of(import, line), line);
}

static const struct {
	const char *type;
	void (*read)(struct import *import, const struct fields *line);
} readers[] = {
	{ "sample", read_sample },
	{ "domain", read_domain },
	{ "span", read_span },
	{ "taken", read_taken },
	{ "session", read_session },
	{ "xen", read_xen },
	{ "image", read_image },
	{ "xen_image", read_xen_image },
	{ "warning", read_warning },
	{ "end", read_end },
	{ "event", read_event_line },
	{ "program", read_program },
	{ "process", read_process },
	{ "vcpus", read_vcpus },
	{ "scheduling", read_scheduling },
};

/* Returns false for an unknown type. */
static bool read_fields(struct import *import, const char *type, const struct fields *line)
{
	int count;

	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		if (!g_ascii_strcasecmp(type, readers[i].type)) {
			readers[i].read(import, line);
			return true;
		}
	}
	count = find_name(count_names, NR_COUNTS, type);
	if (count >= 0)
		import_count(import->counts, domain_of(import, line), count, line);
	return count >= 0;
}

static bool read_object(struct import *import, const char *text, size_t size, GError **error)
{
	json_error_t problem;
	json_auto_t *object = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
	const struct fields line = { object, error };
	const char *type;

	if (!object)
		return fail(error, "%s", problem.text);
	if (!json_is_object(object))
		return fail(error, "it is not an object");

	field_require(&line, "type");
	type = field_text(&line, "type");
	if (type && read_fields(import, type, &line))
		import->records++;
	else
		import->result->skipped_lines++;
	return !fields_failed(&line);
}

/* The cost of parsing a line depends on this count, and not on its length. */
static size_t count_punctuation(const GString *line)
{
	size_t count = 0;

	for (size_t i = 0; i < line->len; i++)
		count += line->str[i] == ',' || line->str[i] == '{' || line->str[i] == '[';
	return count;
}

static bool read_line(struct import *import, const GString *line, GError **error)
{
	g_autofree char *decoded = NULL;
	const char *text;

	if (line->len > MAX_LINE)
		return fail(error, "it is longer than %d MiB", MAX_LINE >> 20);
	if (line->len > MAX_PUNCTUATION && count_punctuation(line) > MAX_PUNCTUATION)
		return fail(error, "it has more than %d commas and opening brackets",
			    MAX_PUNCTUATION);
	if (!import->records && g_str_has_prefix(line->str, SESSION_MAGIC "\1"))
		return fail(error,
			    "this is a session already, which \"report --session FILE\" reads");
	if (!(decoded = decode_text(line->str, line->len)))
		return fail(error, "it is binary or in UTF-16, and JSON Lines are UTF-8");
	text = decoded + strspn(decoded, " \t");
	if (!*text || *text == '#')
		return true;

	if (!import->records && !strchr(text, '{') &&
	    import->result->skipped_lines < MAX_TITLE_LINES) {
		import->result->skipped_lines++;
		return true;
	}
	return read_object(import, text, strlen(text), error);
}

/* Not getline(), which has no limit.  A line may end in LF, CRLF or CR. */
static bool next_line(FILE *in, GString *line)
{
	int c;

	g_string_truncate(line, 0);
	while ((c = getc_unlocked(in)) != EOF && c != '\n' && c != '\r' && line->len <= MAX_LINE)
		g_string_append_c(line, c);
	if (c == '\r' && (c = getc_unlocked(in)) != '\n' && c != EOF)
		ungetc(c, in);
	return c != EOF || line->len;
}

static bool finish(struct import *import, GError **error)
{
	struct session_info *info = &import->builder->info;
	struct span whole = implied_span(import->times, import->elapsed_ns);

	info->source = info->source ?: g_strdup("import");
	info->backend = info->backend ?: g_strdup("import");
	session_info_describe_source(info);
	if (import->has_capabilities)
		info->capabilities = import->capabilities;
	builder_put_settings(import->builder);
	builder_put_domains(import->builder);
	imported_code_finish(import->code);
	whole.ticks = import->ticks;
	return imported_vcpus_finish(import->vcpus, import->builder->stream, error) &&
	       imported_counts_finish(import->counts, whole, error);
}

static bool read_all(struct import *import, FILE *in, GError **error)
{
	struct stat status;
	STEP("importing", fstat(fileno(in), &status) ? 0 : status.st_size);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GError) problem = NULL;

	while (next_line(in, line)) {
		uint64_t number = ++import->line_number;

		if (!read_line(import, line, &problem))
			return fail(error, "line %" PRIu64 ": %s; fix that line", number,
				    problem->message);
		if (!writer_check(import->builder->writer, error))
			return false;
		if (number % LINES_A_STEP == 0)
			step_advance(ftello(in));
	}
	if (ferror(in))
		return fail_file(error, "read", "the input");
	if (!import->records)
		return fail(error,
			    "it has no line to import; give the output of \"xenoprof script\"");
	return finish(import, error);
}

bool import_lines(FILE *in, struct builder *builder, struct import_result *result, GError **error)
{
	g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
	struct import import = {
		.builder = builder,
		.code = imported_code_create(builder->stream),
		.counts = imported_counts_create(builder),
		.vcpus = imported_vcpus_create(),
		.result = result,
		.by_id = by_id,
		.times = NO_SAMPLE_TIMES,
	};
	bool ok;

	*result = (struct import_result){ .is_complete = true };
	ok = read_all(&import, in, error);
	imported_vcpus_destroy(import.vcpus);
	imported_counts_destroy(import.counts);
	imported_code_destroy(import.code);
	return ok;
}
