// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/pprof.h"

#include <math.h>
#include <zlib.h>

#include "export/pprof_groups.h"
#include "export/pprof_names.h"
#include "export/pprof_wire.h"
#include "util/text.h"

#define BUFFER_SIZE (64 << 10)
#define GZIP_WINDOW (16 + MAX_WBITS)
#define GZIP_MEMORY 8

/* Pyroscope's default limits.  Parca has none. */
#define MAX_SAMPLES 16000
#define MAX_BYTES (4 << 20)
#define MAX_FRAMES 1000
#define MAX_LABEL 2048
#define MAX_STRING 65535

/* For scrapers, so that a few long strings cannot use up the size limit. */
#define SHORT_LABEL 256
#define SHORT_STRING 1024
#define MAX_WARNINGS 100

/* Room for what may follow the last check of the size: a function, a sample, the events' labels. */
#define SPARE_BYTES (64 << 10)

#define OTHER_NAME "[other]"
#define MAX_VALUES (2 + MAX_EVENTS)

/* Frames that we add.  Their function ids follow the account's. */
enum { MARK_CUT_SHORT, MARK_OTHER, NR_MARKS };

/* A message's fields may come in any order, so each part is written when it is first needed. */
struct pprof {
	FILE *out;
	const struct account *account;
	bool is_for_scrapers;
	size_t max_label, max_string;
	z_stream gzip;
	GByteArray *profile, *message, *inner;
	size_t compressed; /* The bytes that have been passed to gzip. */
	size_t nr_samples;
	struct dictionary *strings, *mappings; /* Their numbers in the profile, from 1. */
	struct function marks[NR_MARKS];
	uint32_t *ids, last_id; /* By function, or 0.  Parca wants them to count up from 1. */
};

static uint64_t cpu_ns(const struct pprof *p, const struct stack *stack)
{
	return whole_count(
		round(origin_cpu_ns(p->account, stack->leaf->origin, stack->amount.weight)));
}

/* Parca multiplies samples by the period to get time, so use the mean time of a sample. */
static uint64_t period_ns(const struct pprof *p)
{
	const GPtrArray *stacks = p->account->stacks->stacks;
	double time_ns = 0, samples = 0;

	for (size_t i = 0; i < stacks->len; i++) {
		const struct stack *stack = stacks->pdata[i];
		uint64_t part = cpu_ns(p, stack);

		time_ns += part;
		samples += part ? stack->amount.samples : 0;
	}
	if (samples)
		return MAX(whole_count(round(time_ns / samples)), 1);
	return MAX(NS_PER_SECOND / (p->account->session->info.rate ?: NS_PER_SECOND), 1);
}

static size_t nr_event_values(const struct pprof *p)
{
	return shows_events(p->account) ? p->account->columns.count : 0;
}

static size_t nr_values(const struct pprof *p)
{
	return 1 + times_samples(p->account) + nr_event_values(p);
}

/* Values are signed, and Pyroscope drops a sample that has a negative one. */
static void add_value(uint64_t *value, uint64_t amount)
{
	*value = MIN(*value + amount, INT64_MAX);
}

static void add_values(const struct pprof *p, uint64_t *values, const struct stack *stack)
{
	add_value(values++, stack->amount.samples);
	if (times_samples(p->account))
		add_value(values++, cpu_ns(p, stack));
	if (nr_event_values(p))
		add_value(values + p->account->columns.column_of[stack->leaf->origin->event],
			  whole_count(stack->amount.weight));
}

static void compress_profile(struct pprof *p, int flush)
{
	uint8_t packed[BUFFER_SIZE];

	p->gzip.next_in = p->profile->data;
	p->gzip.avail_in = p->profile->len;
	do {
		p->gzip.next_out = packed;
		p->gzip.avail_out = sizeof(packed);
		deflate(&p->gzip, flush);
		fwrite(packed, 1, sizeof(packed) - p->gzip.avail_out, p->out);
	} while (!p->gzip.avail_out);
	p->compressed += p->profile->len;
	g_byte_array_set_size(p->profile, 0);
}

/* Strings are escaped, since pprof prints them as they are, and they must be UTF-8. */
static uint32_t text_index(struct pprof *p, const char *text, size_t max_bytes)
{
	size_t size = plain_length(text);
	g_autofree char *safe = text[size] || size > max_bytes ? pprof_text(text, max_bytes) : NULL;
	uint32_t *number;

	if (safe) {
		text = safe;
		size = strlen(safe);
	}
	number = dictionary_get(p->strings, text, size);
	if (!*number) {
		*number = p->strings->values->len;
		put_bytes(p->profile, PROFILE_STRING, text, size);
	}
	return *number - 1;
}

static uint32_t string_index(struct pprof *p, const char *text)
{
	return text_index(p, text, p->max_string);
}

static void put_type(struct pprof *p, unsigned int field, const char *name, const char *unit)
{
	put_number(p->message, TYPE_NAME, string_index(p, name));
	put_number(p->message, TYPE_UNIT, string_index(p, unit));
	put_part(p->profile, field, p->message);
}

static void put_types(struct pprof *p)
{
	const struct account *account = p->account;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	const char *first = "samples";

	/* Pyroscope files a profile by its first type, and "samples" means process_cpu. */
	put_type(p, PROFILE_SAMPLE_TYPE, "samples", "count");
	if (times_samples(p->account)) {
		put_type(p, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
		put_type(p, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
		put_number(p->profile, PROFILE_PERIOD, period_ns(p));
	} else {
		put_type(p, PROFILE_PERIOD_TYPE, "samples", "count");
		put_number(p->profile, PROFILE_PERIOD, 1);
	}
	for (size_t i = 0; i < nr_event_values(p); i++) {
		const char *event = event_name(account->session, account->columns.events[i]);

		g_ptr_array_add(names, pprof_type_name(event, names));
		put_type(p, PROFILE_SAMPLE_TYPE, names->pdata[i], "count");
	}

	/*
	 * The default type gives the same shares as the report.  Sample counts include idle
	 * samples.
	 */
	if (names->len)
		first = names->pdata[0];
	else if (times_samples(account) && !samples_weigh_alike(account))
		first = "cpu";
	put_number(p->profile, PROFILE_DEFAULT_TYPE, string_index(p, first));
}

static G_GNUC_PRINTF(2, 3) void put_comment(struct pprof *p, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	put_number(p->profile, PROFILE_COMMENT, string_index(p, text));
}

static void put_header(struct pprof *p)
{
	const struct session *session = p->account->session;
	const GPtrArray *warnings = p->account->warnings;
	size_t shown = p->is_for_scrapers ? MIN(warnings->len, MAX_WARNINGS) : warnings->len;

	string_index(p, "");
	put_types(p);
	put_number(p->profile, PROFILE_TIME, session->info.started_ns ? session->since_ns : 0);
	put_number(p->profile, PROFILE_DURATION, session->elapsed_ns);
	for (size_t i = 0; i < shown; i++)
		put_comment(p, "warning: %s", (const char *)warnings->pdata[i]);
	if (shown < warnings->len)
		put_comment(p, "%zu more warnings are left out", warnings->len - shown);
}

static uint32_t mapping_id(struct pprof *p, const struct function *function)
{
	const struct image *image = function->location.image;
	const uintptr_t key[] = { (uintptr_t)image, function->mode };
	uint32_t *id = dictionary_get(p->mappings, key, sizeof(key));

	if (*id)
		return *id;
	*id = p->mappings->values->len;
	put_number(p->message, MAPPING_ID, *id);
	put_number(p->message, MAPPING_FILE, string_index(p, function->image));
	if (image) {
		put_number(p->message, MAPPING_START, image->start);
		put_number(p->message, MAPPING_LIMIT, image->end);
		put_number(p->message, MAPPING_BUILD_ID, string_index(p, image->build_id ?: ""));
	}
	/* Otherwise pprof would look for symbols on the machine that it runs on. */
	put_number(p->message, MAPPING_HAS_FUNCTIONS, true);
	put_part(p->profile, PROFILE_MAPPING, p->message);
	return *id;
}

/* Each function has one location, with the same id. */
static void put_function(struct pprof *p, const struct function *function)
{
	const struct location *location = &function->location;
	const char *mangled =
		location->symbol ? symtab_name(location->image->table, location->symbol) : NULL;
	uint32_t id = ++p->last_id, mapping = mapping_id(p, function);

	put_number(p->message, FUNCTION_ID, id);
	put_number(p->message, FUNCTION_NAME, string_index(p, function->name));
	/*
	 * If the system name equals the name, pprof rewrites the name.  Scrapers show only the
	 * name.
	 */
	if (mangled && !p->is_for_scrapers && strcmp(mangled, function->name))
		put_number(p->message, FUNCTION_SYSTEM_NAME, string_index(p, mangled));
	put_part(p->profile, PROFILE_FUNCTION, p->message);

	put_number(p->message, LOCATION_ID, id);
	put_number(p->message, LOCATION_MAPPING, mapping);
	if (location->symbol)
		put_number(p->message, LOCATION_ADDRESS,
			   location->image->base + location->symbol->offset);
	put_number(p->inner, LINE_FUNCTION, id);
	put_part(p->message, LOCATION_LINE, p->inner);
	put_part(p->profile, PROFILE_LOCATION, p->message);
	p->ids[function->id] = id;
}

static void put_label(struct pprof *p, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	put_number(p->inner, LABEL_KEY, string_index(p, key));
	put_number(p->inner, LABEL_TEXT, text_index(p, text, p->max_label));
	put_part(p->message, SAMPLE_LABEL, p->inner);
}

/* A stack's labels; or with a @group, only those that its merged stacks have in common. */
static void put_labels(struct pprof *p, const struct origin *origin, const struct group *group)
{
	const struct session *session = p->account->session;
	enum granularity granularity = group ? group->granularity : GROUP_BY_MODE_AND_EVENT;
	char vcpu[sizeof("4294967295")];

	put_label(p, "host", session->info.host);
	put_label(p, "domain",
		  granularity == GROUP_BY_NOTHING ? OTHER_NAME :
						    session_domain(session, origin->domain)->name);
	if (granularity != GROUP_BY_MODE_AND_EVENT)
		return;
	put_label(p, "mode", mode_title(&p->account->session->info, origin->mode));
	if (shows_events(p->account))
		put_label(p, "event", event_name(session, origin->event));
	if (group)
		return;
	/* As text, since pprof drops a label whose number is 0. */
	snprintf(vcpu, sizeof(vcpu), "%" PRIu32, origin->vcpu);
	put_label(p, "vcpu", origin->vcpu == UNKNOWN_ID ? NULL : vcpu);
	put_label(p, "process", origin->process);
	put_label(p, "serves",
		  origin->serves ? session_domain(session, origin->serves)->name : NULL);
	put_label(p, "service", service_names[origin->service]);
}

/* The sample's locations are in p->inner. */
static void put_sample(struct pprof *p, const uint64_t *values, const struct origin *origin,
		       const struct group *group)
{
	put_part(p->message, SAMPLE_LOCATIONS, p->inner);
	for (size_t i = 0, count = nr_values(p); i < count; i++)
		put_varint(p->inner, values[i]);
	put_part(p->message, SAMPLE_VALUES, p->inner);
	put_labels(p, origin, group);
	put_part(p->profile, PROFILE_SAMPLE, p->message);
	p->nr_samples++;
	if (p->profile->len >= BUFFER_SIZE)
		compress_profile(p, Z_NO_FLUSH);
}

/* Pyroscope would drop the innermost frames of a stack that is too deep, so drop the outermost. */
static uint32_t frame_at(const struct pprof *p, const struct stack *stack, size_t i)
{
	return i == MAX_FRAMES - 1 && stack->depth > MAX_FRAMES ? p->marks[MARK_CUT_SHORT].id :
								  stack->frames[i];
}

static void ensure_function(struct pprof *p, uint32_t id)
{
	const struct function_table *table = &p->account->stacks->functions;

	if (!p->ids[id])
		put_function(p, id < p->marks[0].id ? function_by_id(table, id) :
						      &p->marks[id - p->marks[0].id]);
}

static struct budget budget_left(const struct pprof *p)
{
	size_t bytes = p->compressed + p->profile->len + SPARE_BYTES;

	return (struct budget){ MAX_SAMPLES - p->nr_samples, MAX_BYTES - MIN(bytes, MAX_BYTES) };
}

/* With @groups, fails if the stack would use the budget that they have reserved. */
static bool put_stack(struct pprof *p, const struct stack *stack, struct groups *groups)
{
	size_t depth = MIN(stack->depth, MAX_FRAMES);
	uint64_t values[MAX_VALUES];

	for (size_t i = 0; i < depth; i++) {
		if (groups && (!i || !p->ids[frame_at(p, stack, i)]) &&
		    !groups_can_spare(groups, stack, budget_left(p)))
			return false;
		ensure_function(p, frame_at(p, stack, i));
	}
	for (size_t i = 0; i < depth; i++)
		put_varint(p->inner, p->ids[frame_at(p, stack, i)]);
	memset(values, 0, nr_values(p) * sizeof(*values));
	add_values(p, values, stack);
	put_sample(p, values, stack->leaf->origin, NULL);
	return true;
}

static void put_group(struct pprof *p, const struct group *group)
{
	const struct stack *first = group->merged->pdata[0];
	uint64_t values[MAX_VALUES] = {};

	for (size_t i = 0; i < group->merged->len; i++)
		add_values(p, values, group->merged->pdata[i]);
	ensure_function(p, p->marks[MARK_OTHER].id);
	put_varint(p->inner, p->ids[p->marks[MARK_OTHER].id]);
	put_sample(p, values, first->leaf->origin, group);
}

static int commonest_first(const void *left, const void *right)
{
	const struct stack *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->amount.samples < b->amount.samples) - (a->amount.samples > b->amount.samples) ?:
		       (a->amount.weight < b->amount.weight) -
			       (a->amount.weight > b->amount.weight);
}

static void put_commonest_stacks(struct pprof *p)
{
	g_autoptr(GPtrArray) stacks = g_ptr_array_new();
	g_autoptr(Groups) groups = NULL;
	uint64_t merged_stacks = 0, merged_samples = 0;

	g_ptr_array_extend(stacks, p->account->stacks->stacks, NULL, NULL);
	g_ptr_array_sort(stacks, commonest_first);
	groups = groups_create(p->account->session, stacks, budget_left(p), nr_values(p),
			       p->max_label);
	for (size_t i = 0; i < groups->domains->len; i++)
		text_index(p, ((struct domain *)groups->domains->pdata[i])->name, p->max_label);
	for (size_t i = 0; i < stacks->len; i++) {
		const struct stack *stack = stacks->pdata[i];

		if (put_stack(p, stack, groups)) {
			groups_release(groups, stack);
			continue;
		}
		groups_merge(groups, stack);
		merged_stacks++;
		merged_samples += stack->amount.samples;
	}
	for (size_t i = 0; i < groups->used->len; i++)
		put_group(p, groups->used->pdata[i]);
	if (merged_stacks)
		put_comment(p,
			    "the %" PRIu64 " rarest stacks, with %" PRIu64
			    " samples, are merged into " OTHER_NAME " to fit a scraper's limits",
			    merged_stacks, merged_samples);
}

static struct function mark(size_t first_id, size_t number, const char *name)
{
	/* Each mark has a mode that no code has, and so a mapping of its own. */
	return (struct function){ .id = first_id + number,
				  .mode = NR_MODES_AND_MARKS + number,
				  .name = name,
				  .image = name };
}

void write_pprof(FILE *out, const struct account *account, bool for_scrapers)
{
	const struct stack_table *table = account->stacks;
	size_t nr_functions = function_count(&table->functions);
	g_autoptr(GByteArray) profile = g_byte_array_new(), message = g_byte_array_new();
	g_autoptr(GByteArray) inner = g_byte_array_new();
	g_autoptr(Dictionary) strings = dictionary_create(sizeof(uint32_t));
	g_autoptr(Dictionary) mappings = dictionary_create(sizeof(uint32_t));
	g_autofree uint32_t *ids = g_new0(uint32_t, nr_functions + NR_MARKS);
	struct pprof p = {
		.out = out,
		.account = account,
		.is_for_scrapers = for_scrapers,
		.max_label = for_scrapers ? SHORT_LABEL : MAX_LABEL,
		.max_string = for_scrapers ? SHORT_STRING : MAX_STRING,
		.profile = profile,
		.message = message,
		.inner = inner,
		.strings = strings,
		.mappings = mappings,
		.marks = { mark(nr_functions, MARK_CUT_SHORT, bracketed_mode(MODE_CUT_SHORT)),
			   mark(nr_functions, MARK_OTHER, OTHER_NAME) },
		.ids = ids,
	};

	if (deflateInit2(&p.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("zlib has no memory");

	put_header(&p);
	if (for_scrapers)
		put_commonest_stacks(&p);
	else
		for (size_t i = 0; i < table->stacks->len; i++)
			put_stack(&p, table->stacks->pdata[i], NULL);
	compress_profile(&p, Z_FINISH);
	deflateEnd(&p.gzip);
}
