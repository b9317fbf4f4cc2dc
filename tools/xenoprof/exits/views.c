// SPDX-License-Identifier: GPL-2.0-or-later
#include "exits/summary.h"
#include "report/table.h"
#include "util/text.h"

/* A figure that is unknown is NAN. */
enum figure { PERCENT, TIME_PERCENT, TOTAL_US, MIN_US, MAX_US, MEAN_US, MEAN_ERROR, NR_FIGURES };

static const char *const figure_names[NR_FIGURES] = {
	"percent", "time_percent", "total_us", "min_us", "max_us", "mean_us", "mean_error_percent"
};

struct line {
	const char *kind, *name;
	uint64_t count, timed;
	double figures[NR_FIGURES];
};

static struct line line_at(const struct summary *summary, const struct exit_table *table, size_t i)
{
	const struct exit_row *row = &g_array_index(table->rows, struct exit_row, i);
	const struct moments *cycles = &row->entry.cycles;
	double mhz = cycles->count && summary->options.tsc_mhz ? summary->options.tsc_mhz : NAN;

	return (struct line){
		exit_kind_names[row->entry.reason.kind],
		row->name,
		row->entry.count,
		cycles->count,
		{
			[PERCENT] = 100.0 * row->entry.count / table->count,
			[TIME_PERCENT] = cycles->count && table->cycles ?
						 100 * moments_sum(cycles) / table->cycles :
						 NAN,
			[TOTAL_US] = moments_sum(cycles) / mhz,
			[MIN_US] = cycles->min / mhz,
			[MAX_US] = cycles->max / mhz,
			[MEAN_US] = cycles->mean / mhz,
			[MEAN_ERROR] = cycles->count ? moments_error(cycles) : NAN,
		},
	};
}

static void add_figure(struct table *out, double figure, const char *unit)
{
	if (isnan(figure))
		table_cell(out, "-");
	else
		table_cell(out, "%.2f%s", figure, unit);
}

static void add_times(struct table *out, const double *figures)
{
	add_figure(out, figures[TIME_PERCENT], "%");
	add_figure(out, figures[MIN_US], "us");
	add_figure(out, figures[MAX_US], "us");
	if (isnan(figures[MEAN_US]))
		table_cell(out, "-");
	else
		table_cell(out, "%.2fus ( +-%7.2f%% )", figures[MEAN_US], figures[MEAN_ERROR]);
}

static void write_title(FILE *out, const struct exit_table *table)
{
	g_autofree char *name = table->domain ? escape_for_terminal(table->domain->name) : NULL;

	if (!name)
		fputs("\nUnknown vCPUs:\n", out);
	else if (table->vcpu == UNKNOWN_ID)
		fprintf(out, "\n%s (domain %" PRIu32 "), all vCPUs:\n", name, table->domain->domid);
	else
		fprintf(out, "\n%s (domain %" PRIu32 "), vCPU %" PRIu32 ":\n", name,
			table->domain->domid, table->vcpu);
}

static void write_table(FILE *out, const struct summary *summary, const struct exit_table *table,
			bool colour)
{
	static const char *const titles[] = { "Samples",  "Samples%", "Time%",
					      "Min Time", "Max Time", "Avg time" };
	g_autoptr(Table) text = table_create();
	bool is_pv = false, is_hvm = false;

	for (size_t i = 0; i < table->rows->len; i++) {
		enum exit_kind kind =
			g_array_index(table->rows, struct exit_row, i).entry.reason.kind;

		is_hvm |= kind == EXIT_VM;
		is_pv |= kind != EXIT_VM;
	}

	if (is_pv)
		table_column(text, "Kind", ALIGN_LEFT);
	table_column(text, is_pv ? "Reason" : "VM-EXIT", ALIGN_LEFT);
	for (size_t i = 0; i < (is_hvm ? G_N_ELEMENTS(titles) : 2); i++)
		table_column(text, titles[i], ALIGN_RIGHT);

	for (size_t i = 0; i < table->rows->len; i++) {
		const struct line line = line_at(summary, table, i);

		if (is_pv)
			table_cell(text, "%s", line.kind);
		table_cell(text, "%s", line.name);
		table_cell(text, "%" PRIu64, line.count);
		add_figure(text, line.figures[PERCENT], "%");
		if (is_hvm)
			add_times(text, line.figures);
	}

	write_title(out, table);
	table_write(text, out, colour);
	fprintf(out, "Total Samples:%" PRIu64, table->count);
	if (table->timed && summary->options.tsc_mhz)
		fprintf(out, ", Total events handled time:%.2fus",
			table->cycles / summary->options.tsc_mhz);
	fputs(".\n", out);
}

void write_exits_text(FILE *out, const struct summary *summary, bool colour)
{
	const struct summary_options *options = &summary->options;

	fprintf(out, "Trace: %" PRIu64 " records", summary->trace->records);
	if (options->seconds)
		fprintf(out, " in %.*f s", options->seconds < 1 ? 3 : 1, options->seconds);
	fprintf(out, ", %" PRIu64 " lost", summary->trace->ledger->lost);
	if (options->extension)
		fprintf(out, "; exits are %s's",
			options->extension == EXTENSION_SVM ? "SVM" : "VMX");
	fputc('\n', out);

	for (size_t i = 0; i < summary->tables->len; i++)
		write_table(out, summary, summary->tables->pdata[i], colour);
	if (!summary->tables->len)
		fputs("\nNo exits.\n", out);
	if (summary->trace->ledger->lost)
		fprintf(out, "\nLost events: %" PRIu64 "\n", summary->trace->ledger->lost);
}

static json_t *json_figure(double figure)
{
	return isnan(figure) ? json_null() : json_real(figure);
}

static json_t *row_json(const struct exit_table *table, const struct line *line)
{
	const struct domain *domain = table->domain;
	json_t *row = json_pack("{so so so ss ss sI sI}", "domain",
				json_text(domain ? domain->name : NULL), "domid",
				domain ? json_integer(domain->domid) : json_null(), "vcpu",
				table->vcpu == UNKNOWN_ID ? json_null() : json_integer(table->vcpu),
				"kind", line->kind, "reason", line->name, "count",
				(json_int_t)line->count, "timed", (json_int_t)line->timed);

	for (enum figure figure = 0; figure < NR_FIGURES; figure++)
		json_set(row, figure_names[figure], json_figure(line->figures[figure]));
	return row;
}

void write_exits_json(FILE *out, const struct summary *summary)
{
	const struct summary_options *options = &summary->options;
	const struct trace *trace = summary->trace;
	json_t *rows = json_array();
	json_auto_t *object = json_pack(
		"{sI sI so so so so so}", "records", (json_int_t)trace->records, "lost",
		(json_int_t)trace->ledger->lost, "seconds", json_figure(options->seconds ?: NAN),
		"tsc_mhz", json_figure(options->tsc_mhz ?: NAN), "extension",
		json_text(extension_names[options->extension]), "warnings",
		json_texts(trace->warnings), "rows", rows);

	for (size_t t = 0; t < summary->tables->len; t++) {
		const struct exit_table *table = summary->tables->pdata[t];

		for (size_t i = 0; i < table->rows->len; i++) {
			const struct line line = line_at(summary, table, i);

			json_array_append_new(rows, row_json(table, &line));
		}
	}
	json_dumpf(object, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
	fputc('\n', out);
}

static void write_csv_row(FILE *out, const struct exit_table *table, const struct line *line)
{
	g_autofree char *name = table->domain ? escape_for_csv(table->domain->name) : NULL;

	if (name)
		fprintf(out, "%s,%" PRIu32 ",", name, table->domain->domid);
	else
		fputs(",,", out);
	if (table->vcpu != UNKNOWN_ID)
		fprintf(out, "%" PRIu32, table->vcpu);
	fprintf(out, ",%s,%s,%" PRIu64 ",%" PRIu64, line->kind, line->name, line->count,
		line->timed);
	for (enum figure figure = 0; figure < NR_FIGURES; figure++)
		if (isnan(line->figures[figure]))
			fputc(',', out);
		else
			fprintf(out, ",%.3f", line->figures[figure]);
	fputc('\n', out);
}

void write_exits_csv(FILE *out, const struct summary *summary)
{
	fputs("domain,domid,vcpu,kind,reason,count,timed", out);
	for (enum figure figure = 0; figure < NR_FIGURES; figure++)
		fprintf(out, ",%s", figure_names[figure]);
	fputc('\n', out);

	for (size_t t = 0; t < summary->tables->len; t++) {
		const struct exit_table *table = summary->tables->pdata[t];

		for (size_t i = 0; i < table->rows->len; i++) {
			const struct line line = line_at(summary, table, i);

			write_csv_row(out, table, &line);
		}
	}
}
