// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import_counts.h"

#include "util/compare.h"

/* Spans and counts are held in memory until the last line.  A week has 0.8 million spans. */
#define MAX_SPANS (4 << 20)
#define MAX_TIMED_COUNTS (16 << 20)

struct held_span {
	uint64_t from_ns, until_ns, ticks, cpus;
	uint64_t line_number;
};

/* A count belongs to the last span that begins at or before its time. */
struct held_count {
	uint64_t time_ns, amount;
	uint32_t domain;
	enum count count;
};

/* What the lines add up to, for one count of one domain. */
struct sums {
	uint64_t untimed, timed; /* Lines of the count's own type. */
	uint64_t in_spans; /* From "span" lines.  The untimed total includes this amount. */
};

struct imported_counts {
	struct builder *builder;
	GArray *spans, *timed;
	GArray *sums; /* By domain key, and then by count. */
	uint64_t length_ns, ticks; /* Of the spans. */
};

struct imported_counts *imported_counts_create(struct builder *builder)
{
	struct imported_counts *counts = g_new0(struct imported_counts, 1);

	counts->builder = builder;
	counts->spans = g_array_new(false, false, sizeof(struct held_span));
	counts->timed = g_array_new(false, false, sizeof(struct held_count));
	counts->sums = g_array_new(false, true, sizeof(struct sums));
	return counts;
}

void imported_counts_destroy(struct imported_counts *counts)
{
	g_array_unref(counts->sums);
	g_array_unref(counts->timed);
	g_array_unref(counts->spans);
	g_free(counts);
}

static struct sums *sums_of(struct imported_counts *counts, uint32_t domain, enum count count)
{
	if (counts->sums->len <= domain * NR_COUNTS)
		g_array_set_size(counts->sums, (domain + 1) * NR_COUNTS);
	return &g_array_index(counts->sums, struct sums, domain * NR_COUNTS + count);
}

static struct held_span *held_span(const struct imported_counts *counts, size_t i)
{
	return &g_array_index(counts->spans, struct held_span, i);
}

static struct held_count *held_count(const struct imported_counts *counts, size_t i)
{
	return &g_array_index(counts->timed, struct held_count, i);
}

static void hold_count(struct imported_counts *counts, struct held_count held,
		       const struct fields *line, const char *name)
{
	if (held.amount && counts->timed->len == MAX_TIMED_COUNTS)
		field_reject(line, name, "one of at most 16 million counts with a time");
	else if (held.amount)
		g_array_append_val(counts->timed, held);
}

void import_count(struct imported_counts *counts, const struct domain *domain, enum count count,
		  const struct fields *line)
{
	struct sums *sums = sums_of(counts, domain->key, count);
	uint64_t time_ns = field_number(line, "time_ns", INT64_MAX, 0), amount;

	field_require(line, "count");
	if (!field_is_there(line, "time_ns")) {
		sums->untimed += field_number(line, "count",
					      max_count(count) - sums->timed - sums->untimed, 0);
		return;
	}
	amount = field_number(line, "count",
			      max_count(count) - sums->timed - MAX(sums->untimed, sums->in_spans),
			      0);
	sums->timed += amount;
	hold_count(counts, (struct held_count){ time_ns, amount, domain->key, count }, line,
		   "count");
}

void import_taken(struct imported_counts *counts, struct domain *domain, const struct fields *line)
{
	uint64_t before = domain->counts.taken;

	field_require(line, "count");
	builder_set_taken(counts->builder, domain,
			  before + field_number(line, "count", MAX_COUNT - before, 0));
}

uint64_t import_span(struct imported_counts *counts, const struct fields *line,
		     uint64_t line_number)
{
	const struct held_span span = {
		.from_ns = field_number(line, "from_ns", MAX_TIME_NS, 0),
		.until_ns = field_number(line, "until_ns", MAX_TIME_NS, 0),
		.ticks = field_number(line, "ticks", INT64_MAX - counts->ticks, 0),
		.cpus = field_number(line, "cpus", UINT32_MAX, 0),
		.line_number = line_number,
	};

	field_require(line, "from_ns");
	field_require(line, "until_ns");
	if (span.until_ns < span.from_ns)
		field_reject(line, "until_ns", "no less than \"from_ns\"");
	if (counts->spans->len == MAX_SPANS)
		field_reject(line, "type", "\"span\" in at most 4 million lines");
	g_array_append_val(counts->spans, span);
	counts->ticks += span.ticks;
	return span.from_ns;
}

void import_span_counts(struct imported_counts *counts, const struct domain *domain,
			uint64_t from_ns, const struct fields *entry)
{
	for (enum count count = 0; count < NR_COUNTS; count++) {
		struct sums *sums = sums_of(counts, domain->key, count);
		uint64_t amount = field_number(entry, count_names[count],
					       max_count(count) - sums->timed - sums->in_spans, 0);

		sums->in_spans += amount;
		hold_count(counts, (struct held_count){ from_ns, amount, domain->key, count },
			   entry, count_names[count]);
	}
}

static int compare_spans(const void *left, const void *right)
{
	const struct held_span *a = left, *b = right;

	return compare_numbers(a->from_ns, b->from_ns) ?: compare_numbers(a->until_ns, b->until_ns);
}

static int compare_counts(const void *left, const void *right)
{
	const struct held_count *a = left, *b = right;

	return compare_numbers(a->time_ns, b->time_ns);
}

static void cut_last_span(struct imported_counts *counts, uint64_t time_ns)
{
	struct held_span *last = held_span(counts, counts->spans->len - 1);
	const struct held_span rest = { .from_ns = time_ns, .until_ns = last->until_ns };

	if (time_ns <= last->from_ns || time_ns >= last->until_ns)
		return;
	last->until_ns = time_ns;
	g_array_append_val(counts->spans, rest);
}

/* A reader knows counts only by span, so each time of a count gets a span of one nanosecond. */
static bool make_spans(struct imported_counts *counts, struct span whole, GError **error)
{
	const struct held_span span = { .from_ns = whole.from_ns, .until_ns = whole.until_ns };

	g_array_append_val(counts->spans, span);
	for (size_t i = 0; i < counts->timed->len && counts->spans->len <= MAX_SPANS; i++) {
		uint64_t time_ns = MIN(held_count(counts, i)->time_ns, whole.until_ns - 1);

		cut_last_span(counts, time_ns);
		cut_last_span(counts, MAX(time_ns, whole.from_ns) + 1);
	}
	return counts->spans->len <= MAX_SPANS ||
	       fail(error, "its counts have over 2 million different times; add \"span\" lines");
}

static bool order_spans(struct imported_counts *counts, GError **error)
{
	g_array_sort(counts->spans, compare_spans);
	for (size_t i = 0; i < counts->spans->len; i++) {
		const struct held_span *span = held_span(counts, i);

		if (i && span->from_ns < span[-1].until_ns)
			return fail(error,
				    "the spans of lines %" PRIu64 " and %" PRIu64
				    " overlap; fix their times, or import each session on its own",
				    span[-1].line_number, span->line_number);
		counts->length_ns += span->until_ns - span->from_ns;
	}
	return true;
}

static struct domain *domain_with_key(const struct imported_counts *counts, uint32_t key)
{
	return counts->builder->domains->pdata[key - 1];
}

/* Lists what each total has beyond the sum of its spans. */
static bool list_remainders(struct imported_counts *counts, GArray *remainders, GError **error)
{
	for (uint32_t i = 0; i < counts->sums->len; i++) {
		const struct sums *sums = &g_array_index(counts->sums, struct sums, i);
		const struct held_count rest = { 0, sums->untimed - sums->in_spans, i / NR_COUNTS,
						 i % NR_COUNTS };

		if (sums->untimed > sums->in_spans)
			g_array_append_val(remainders, rest);
		else if (sums->untimed && sums->untimed < sums->in_spans)
			return fail(error,
				    "the \"%s\" line of domain %" PRIu32 " has %" PRIu64
				    ", but its spans have %" PRIu64
				    "; fix that line, or leave it out",
				    count_names[rest.count],
				    domain_with_key(counts, rest.domain)->domid, sums->untimed,
				    sums->in_spans);
	}
	return (uint64_t)remainders->len * counts->spans->len <= MAX_TIMED_COUNTS ||
	       fail(error,
		    "to spread %u totals over %u spans makes over 16 million counts; give them in the \"span\" lines",
		    remainders->len, counts->spans->len);
}

/* The share of @total for the first @passed_ns of the spans; all of it if they have no length. */
static uint64_t share_by(const struct imported_counts *counts, uint64_t total, uint64_t passed_ns)
{
	if (!counts->length_ns)
		return total;
	return ((unsigned __int128)total * passed_ns + counts->length_ns / 2) / counts->length_ns;
}

/* @before_ns is the length of the spans before span @i. */
static uint64_t share_of_span(const struct imported_counts *counts, uint64_t total, size_t i,
			      uint64_t before_ns)
{
	const struct held_span *span = held_span(counts, i);

	return share_by(counts, total, before_ns + span->until_ns - span->from_ns) -
	       (i ? share_by(counts, total, before_ns) : 0);
}

static void put_spans(const struct imported_counts *counts, const GArray *remainders,
		      uint64_t rest_ticks)
{
	struct builder *builder = counts->builder;

	for (size_t i = 0, next = 0; i < counts->spans->len; i++) {
		const struct held_span *span = held_span(counts, i);
		uint64_t next_ns = i + 1 < counts->spans->len ? span[1].from_ns : TIME_FOREVER;
		uint64_t before_ns = builder->clock.sampled_ns;

		for (; next < counts->timed->len && held_count(counts, next)->time_ns < next_ns;
		     next++) {
			const struct held_count *held = held_count(counts, next);

			builder_count(builder, domain_with_key(counts, held->domain), held->count,
				      held->amount);
		}
		for (size_t j = 0; j < remainders->len; j++) {
			const struct held_count *rest =
				&g_array_index(remainders, struct held_count, j);

			builder_count(builder, domain_with_key(counts, rest->domain), rest->count,
				      share_of_span(counts, rest->amount, i, before_ns));
		}
		builder_end_span(builder, (struct span){ .from_ns = span->from_ns,
							 .until_ns = span->until_ns,
							 .ticks = span->ticks +
								  share_of_span(counts, rest_ticks,
										i, before_ns),
							 .cpus = span->cpus });
	}
}

bool imported_counts_finish(struct imported_counts *counts, struct span whole, GError **error)
{
	g_autoptr(GArray) remainders = g_array_new(false, false, sizeof(struct held_count));

	g_array_sort(counts->timed, compare_counts);
	if ((!counts->spans->len && !make_spans(counts, whole, error)) ||
	    !order_spans(counts, error) || !list_remainders(counts, remainders, error))
		return false;
	put_spans(counts, remainders, whole.ticks - MIN(whole.ticks, counts->ticks));
	return true;
}
