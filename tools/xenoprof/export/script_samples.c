// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/script_samples.h"

#include "account/functions.h"

/* A small file can unpack into any number of addresses, so the cache is emptied at this size. */
#define MAX_KNOWN_ADDRESSES (4 << 20)

struct sample_lines {
	struct script *script;
	struct names *names;
	struct function_table functions;

	/* Fields as text, each made when it is first needed. */
	GPtrArray *of_functions; /* By id. */
	GPtrArray *of_domains; /* By key. */
	/* By the address of the name, which lives as long as the session. */
	GHashTable *of_processes;
	char *of_events[MAX_EVENTS];

	struct place places[MAX_STACK_DEPTH + 1];
};

/* Takes ownership of @object, and returns its fields as text, each after a comma. */
static char *as_fields(json_t *object)
{
	g_autofree char *text = json_dumps(object, JSON_ENSURE_ASCII | JSON_EMBED);

	json_decref(object);
	return g_strconcat(text && *text ? ", " : "", text, NULL);
}

static char *text_field(const char *name, const char *text)
{
	json_t *object = json_object();

	set_text(object, name, text);
	return as_fields(object);
}

struct sample_lines *sample_lines_create(struct script *script,
					 const struct symbol_choices *choices)
{
	struct sample_lines *lines = g_new(struct sample_lines, 1);

	lines->script = script;
	lines->names = names_create(&script->session->info, choices);
	function_table_init(&lines->functions, script->session, lines->names);
	lines->of_functions = g_ptr_array_new_with_free_func(g_free);
	lines->of_domains = g_ptr_array_new_with_free_func(g_free);
	lines->of_processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (size_t i = 0; i < MAX_EVENTS; i++)
		lines->of_events[i] = text_field("event", script->session->events[i].name);
	return lines;
}

void sample_lines_destroy(struct sample_lines *lines)
{
	for (size_t i = 0; i < MAX_EVENTS; i++)
		g_free(lines->of_events[i]);
	g_hash_table_unref(lines->of_processes);
	g_ptr_array_unref(lines->of_domains);
	g_ptr_array_unref(lines->of_functions);
	function_table_deinit(&lines->functions);
	names_destroy(lines->names);
	g_free(lines);
}

static void **slot_of(GPtrArray *texts, size_t index)
{
	if (index >= texts->len)
		g_ptr_array_set_size(texts, index + 1);
	return &texts->pdata[index];
}

static const char *function_fields(struct sample_lines *lines, uint32_t id)
{
	void **slot = slot_of(lines->of_functions, id);
	const struct function *function;
	json_t *object;

	if (*slot)
		return *slot;
	function = function_by_id(&lines->functions, id);
	object = json_object();
	if (function->location.image)
		set_text(object, "image", function->image);
	if (function->location.symbol) {
		set_text(object, "symbol", function->name);
		g_hash_table_add(lines->script->hit, (void *)function->location.symbol);
	}
	return *slot = as_fields(object);
}

/* It may write the domain's line, so call it before a line begins. */
static const char *domain_fields(struct sample_lines *lines, const struct domain *domain)
{
	void **slot = slot_of(lines->of_domains, domain->key);
	json_t *object;

	if (*slot)
		return *slot;
	write_domain(lines->script, domain);
	set_domain(lines->script, object = json_object(), domain);
	return *slot = as_fields(object);
}

static const char *process_field(struct sample_lines *lines, const char *name)
{
	char *text = g_hash_table_lookup(lines->of_processes, name);

	if (!text)
		g_hash_table_insert(lines->of_processes, (void *)name,
				    text = text_field("process", name));
	return text;
}

/* Like domain_fields(), it must be called before a line begins.  NULL for no tags. */
static char *tag_fields(struct sample_lines *lines, const struct sample_tags *tags)
{
	json_t *object;

	if (!tags->serves && !tags->waiter)
		return NULL;
	object = json_object();
	if (tags->serves)
		json_set(object, "serves", domain_reference(lines->script, tags->serves));
	set_text(object, "service", service_names[tags->service]);
	if (tags->waiter)
		json_set(object, "waiter", domain_reference(lines->script, tags->waiter));
	return as_fields(object);
}

/* Writes @before and the digits.  With a constant @base, it does not divide. */
static inline void print_number(FILE *out, const char *before, uint64_t number, unsigned int base)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;

	do
		*--first = "0123456789abcdef"[number % base];
	while (number /= base);
	fputs_unlocked(before, out);
	fwrite_unlocked(first, 1, end - first, out);
}

static void print_id(FILE *out, const char *before, uint32_t id)
{
	if (id != UNKNOWN_ID)
		print_number(out, before, id, 10);
}

static void print_frame(struct sample_lines *lines, struct frame frame, const struct place *place)
{
	FILE *out = lines->script->out;

	fputs_unlocked("\"mode\": \"", out);
	fputs_unlocked(mode_names[frame.mode], out);
	print_number(out, "\", \"ip\": \"0x", frame.ip, 16);
	putc_unlocked('"', out);
	fputs_unlocked(function_fields(lines, place->function), out);
}

static void print_details(struct sample_lines *lines, const struct sample *sample,
			  const struct process *process)
{
	FILE *out = lines->script->out;

	if (!(sample->flags & SAMPLE_UNTIMED))
		print_number(out, ", \"time_ns\": ", sample->time_ns, 10);
	print_id(out, ", \"cpu\": ", sample->cpu);
	print_id(out, ", \"vcpu\": ", sample->vcpu);
	print_id(out, ", \"pid\": ", sample->pid);
	print_id(out, ", \"tid\": ", sample->tid);
	if (process)
		fputs_unlocked(process_field(lines, process->name), out);
	fputs_unlocked(lines->of_events[sample->event], out);
	if (sample->period)
		print_number(out, ", \"period\": ", sample->period, 10);
	if (sample->address_space) {
		print_number(out, ", \"address_space\": \"0x", sample->address_space, 16);
		putc_unlocked('"', out);
	}
	if (sample->flags & SAMPLE_IRQS_OFF)
		fputs_unlocked(", \"irqs_off\": true", out);
	if (sample->flags & SAMPLE_NESTED)
		fputs_unlocked(", \"nested\": true", out);
	if (sample->flags & SAMPLE_CUT_SHORT)
		fputs_unlocked(", \"cut_short\": true", out);
}

static struct frame frame_at(const struct sample *sample, unsigned int i)
{
	return i ? sample->stack[i - 1] : (struct frame){ sample->ip, sample->mode };
}

static void find_places(struct sample_lines *lines, const struct domain *domain,
			const struct process *process, const struct sample *sample)
{
	if (lines->functions.known_count > MAX_KNOWN_ADDRESSES) {
		function_table_deinit(&lines->functions);
		function_table_init(&lines->functions, lines->script->session, lines->names);
		g_ptr_array_set_size(lines->of_functions, 0);
	}
	for (unsigned int i = 0; i <= sample->depth; i++)
		lines->places[i] = place_of_frame(&lines->functions, domain, process, sample,
						  frame_at(sample, i));
	find_functions(&lines->functions, lines->places, sample->depth + 1);
}

void write_sample(struct sample_lines *lines, const struct domain *domain,
		  const struct sample *sample)
{
	const struct process *process = sample_process(domain, sample);
	const char *of_domain = domain_fields(lines, domain);
	g_autofree char *of_tags = tag_fields(lines, &sample->tags);
	FILE *out = lines->script->out;

	find_places(lines, domain, process, sample);
	fputs_unlocked("{\"type\": \"sample\"", out);
	fputs_unlocked(of_domain, out);
	fputs_unlocked(", ", out);
	print_frame(lines, frame_at(sample, 0), &lines->places[0]);
	print_details(lines, sample, process);
	if (of_tags)
		fputs_unlocked(of_tags, out);
	for (unsigned int i = 1; i <= sample->depth; i++) {
		fputs_unlocked(i == 1 ? ", \"stack\": [{" : "}, {", out);
		print_frame(lines, frame_at(sample, i), &lines->places[i]);
	}
	fputs_unlocked(sample->depth ? "}]}\n" : "}\n", out);
}
