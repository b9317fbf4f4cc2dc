// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the functions, and counts their samples by address. */
#include "annotate/annotation.h"

#include "annotate/code.h"

/* A selected bucket, and where it lies. */
struct placed {
	const struct bucket *bucket;
	struct annotated *function;
	uint32_t offset;
};

static void destroy_function(void *data)
{
	struct annotated *function = data;

	for (size_t i = 0; function->instructions && i < function->instructions->len; i++)
		g_free(instruction_at(function, i)->line.amounts);
	for (size_t i = 0; function->lines && i < function->lines->len; i++)
		g_free(line_at(function, i)->amounts);
	g_clear_pointer(&function->instructions, g_array_unref);
	g_clear_pointer(&function->lines, g_array_unref);
	g_clear_pointer(&function->hits, g_ptr_array_unref);
	g_free(function->amounts);
	g_free(function);
}

static struct annotated *add_function(struct annotation *annotation, const struct origin *origin,
				      struct location location)
{
	const struct account *account = annotation->account;
	struct annotated *function = g_new(struct annotated, 1);

	*function = (struct annotated){
		.domain = origin->mode == MODE_XEN ?
				  NULL :
				  session_domain(account->session, origin->domain),
		.mode = origin->mode,
		.image = location.image,
		.symbol = location.symbol,
		.name = function_name(account->set.names, location),
		.amounts = g_new0(struct amount, account->columns.count),
	};
	g_ptr_array_add(annotation->functions, function);
	return function;
}

static GArray *place_buckets(struct annotation *annotation)
{
	const struct account *account = annotation->account;
	g_autoptr(Dictionary) known = dictionary_create(sizeof(struct annotated *));
	GArray *all = g_array_new(false, false, sizeof(struct placed));

	for (size_t i = 0; i < account->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(account->buckets, struct bucket, i);
		struct annotated **function;
		struct location at;

		if (!bucket->is_selected || bucket->origin->mode >= MODE_IDLE)
			continue;
		at = locate_bucket(account->session, bucket);
		if (!at.symbol) {
			annotation->unresolved += bucket->amount.samples;
			continue;
		}

		/* Domains that run one kernel share its symbols, but not its image. */
		function = dictionary_get(known, (const void *[]){ at.image, at.symbol },
					  2 * sizeof(void *));
		*function = *function ?: add_function(annotation, bucket->origin, at);
		add_amount(&(*function)->amounts[account->columns.column_of[bucket->origin->event]],
			   bucket->amount);
		g_array_append_vals(
			all,
			&(struct placed){ bucket, *function,
					  at.address - at.image->base - at.symbol->offset },
			1);
	}
	return all;
}

static int compare_functions(const void *left, const void *right)
{
	const struct annotated *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->amounts->weight < b->amounts->weight) - (a->amounts->weight > b->amounts->weight) ?:
		       strcmp(a->name, b->name);
}

/* Sorts the functions, and gives a list of hits to those that are kept.  Returns their number. */
static size_t choose_functions(struct annotation *annotation)
{
	const struct annotate_options *options = annotation->options;
	size_t kept = 0;

	g_ptr_array_sort(annotation->functions, compare_functions);
	for (; kept < annotation->functions->len && (!options->limit || kept < options->limit);
	     kept++) {
		struct annotated *function = annotation->functions->pdata[kept];

		if (column_percent(&annotation->account->columns, function->amounts, 0) <
		    options->threshold)
			break;
		function->hits = g_ptr_array_new_with_free_func(g_free);
	}
	return kept;
}

static int compare_cpus(const void *a, const void *b)
{
	return (*(const uint32_t *)a > *(const uint32_t *)b) -
	       (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool list_cpus(struct annotation *annotation, const GArray *all, GError **error)
{
	GArray *cpus = annotation->cpus;

	for (size_t i = 0; i < all->len; i++) {
		uint32_t cpu = g_array_index(all, struct placed, i).bucket->origin->cpu;

		if (cpu == UNKNOWN_ID || g_array_binary_search(cpus, &cpu, compare_cpus, NULL))
			continue;
		if (cpus->len == MAX_CPU_COLUMNS)
			return fail(error,
				    "the samples are of more than %d CPUs; leave out --per-cpu",
				    MAX_CPU_COLUMNS);
		g_array_append_val(cpus, cpu);
		g_array_sort(cpus, compare_cpus);
	}
	annotation->nr_columns += cpus->len;
	return cpus->len || !all->len ||
	       fail(error, "the samples have no CPU numbers; leave out --per-cpu");
}

static int compare_offsets(const void *left, const void *right)
{
	const struct placed *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static void add_hit(struct annotation *annotation, const struct placed *placed)
{
	const struct event_columns *columns = &annotation->account->columns;
	const struct origin *origin = placed->bucket->origin;
	GPtrArray *hits = placed->function->hits;
	struct hit *hit = hits->len ? hits->pdata[hits->len - 1] : NULL;
	unsigned int cpu;

	if (!hit || hit->offset != placed->offset) {
		hit = g_malloc0(sizeof(*hit) + annotation->nr_columns * sizeof(struct amount));
		hit->offset = placed->offset;
		g_ptr_array_add(hits, hit);
	}
	add_amount(&hit->amounts[columns->column_of[origin->event]], placed->bucket->amount);
	if (!columns->column_of[origin->event] &&
	    g_array_binary_search(annotation->cpus, &origin->cpu, compare_cpus, &cpu))
		add_amount(&hit->amounts[columns->count + cpu], placed->bucket->amount);
}

static bool count_hits(struct annotation *annotation, GError **error)
{
	g_autoptr(GArray) all = place_buckets(annotation);
	size_t kept = choose_functions(annotation);

	if (annotation->options->per_cpu && !list_cpus(annotation, all, error))
		return false;
	g_array_sort(all, compare_offsets);
	for (size_t i = 0; i < all->len; i++)
		if (g_array_index(all, struct placed, i).function->hits)
			add_hit(annotation, &g_array_index(all, struct placed, i));
	annotation->omitted = annotation->functions->len - kept;
	g_ptr_array_set_size(annotation->functions, kept);

	/* Sum the amounts again, now that all the columns are known. */
	for (size_t i = 0; i < kept; i++) {
		struct annotated *function = annotation->functions->pdata[i];

		g_clear_pointer(&function->amounts, g_free);
		for (size_t j = 0; j < function->hits->len; j++)
			add_amounts(annotation, &function->amounts,
				    ((const struct hit *)function->hits->pdata[j])->amounts);
	}
	return true;
}

static void close_code(void *code)
{
	code_close(code);
}

static void close_lines(void *table)
{
	line_table_close(table);
}

struct annotation *annotation_create(const struct account *account,
				     const struct annotate_options *options, GError **error)
{
	g_autoptr(Annotation) annotation = g_new(struct annotation, 1);

	*annotation = (struct annotation){
		.account = account,
		.options = options,
		.nr_columns = account->columns.count,
		.cpus = g_array_new(false, false, sizeof(uint32_t)),
		.functions = g_ptr_array_new_with_free_func(destroy_function),
		.warnings = g_ptr_array_new_with_free_func(g_free),
		.sources = sources_create(options->search),
		.codes = g_hash_table_new_full(NULL, NULL, NULL, close_code),
		.line_tables = g_hash_table_new_full(NULL, NULL, NULL, close_lines),
		.strings = g_string_chunk_new(1 << 16),
	};
	if (!count_hits(annotation, error))
		return NULL;
	for (size_t i = 0; i < annotation->functions->len; i++)
		list_function(annotation, annotation->functions->pdata[i]);
	return check_annotation(annotation, error) ? g_steal_pointer(&annotation) : NULL;
}

void annotation_destroy(struct annotation *annotation)
{
	g_ptr_array_unref(annotation->functions);
	g_string_chunk_free(annotation->strings);
	g_hash_table_unref(annotation->line_tables);
	g_hash_table_unref(annotation->codes);
	sources_destroy(annotation->sources);
	g_ptr_array_unref(annotation->warnings);
	g_array_unref(annotation->cpus);
	g_free(annotation);
}

char *column_name(const struct annotation *annotation, size_t column)
{
	const struct account *account = annotation->account;

	if (column < account->columns.count)
		return g_strdup(event_name(account->session, account->columns.events[column]));
	return g_strdup_printf("cpu%" PRIu32, g_array_index(annotation->cpus, uint32_t,
							    column - account->columns.count));
}
