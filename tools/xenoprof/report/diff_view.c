// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A comparison as text, JSON and CSV.  JSON and CSV are stable interfaces: add, but never change.
 */
#include <math.h>

#include "report/report.h"
#include "report/event_cells.h"
#include "report/key_cells.h"
#include "util/text.h"

#define JSON_STYLE (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12))

const char *diff_verdict(const struct diff_row *row)
{
	if (!row->is_significant)
		return "noise";
	if (!row->weights[OLD] || !row->weights[NEW])
		return row->weights[NEW] ? "new" : "gone";
	return row->change > 0 ? "more" : "less";
}

/* Adding zero turns -0 into 0. */
static double hundredths(double value)
{
	return round(value * 100) / 100 + 0.0;
}

static uint64_t all_samples(const struct diff_side *side)
{
	return side->account->columns.totals[side->column].samples;
}

char *describe_diff_side(const struct diff_side *side)
{
	const struct session *session = side->account->session;
	GString *line = g_string_new(NULL);
	g_autofree char *time = describe_time(session);

	g_string_printf(line, "%s: %" PRIu64 " samples", session->path, all_samples(side));
	if (strcmp(diff_event(side), "unknown"))
		g_string_append_printf(line, " of %s", diff_event(side));
	g_string_append_printf(line, " in %.1f s", session->elapsed_ns / 1e9);
	if (side->selected.samples != all_samples(side))
		g_string_append_printf(line, ", %" PRIu64 " selected", side->selected.samples);
	if (is_windowed(session->window))
		g_string_append_printf(line, ", from %s", time);
	return g_string_free(line, false);
}

static void write_side(FILE *out, const char *title, const struct diff_side *side)
{
	g_autofree char *text = describe_diff_side(side);

	print_prose(out, "%s %s", title, text);
}

static void add_figures(struct table *table, enum basis basis, const struct diff_row *row)
{
	for (enum side side = 0; side < NR_SIDES; side++)
		if (basis == BASIS_RATE)
			add_count_cell(table, row->figures[side]);
		else
			table_cell(table, basis == BASIS_CPUS ? "%.3f" : "%.2f%%",
				   row->figures[side]);
	if (basis == BASIS_CPUS)
		table_cell(table, "%+.3f",
			   hundredths(10 * (row->figures[NEW] - row->figures[OLD])) / 10);
	else
		table_cell(table, "%+.2f", hundredths(row->change));
}

const char *explain_diff_figures(const struct diff *diff)
{
	if (diff->basis == BASIS_CPUS)
		return "Figures are in CPUs: 1.000 is one CPU, all of the time.";
	if (diff->basis == BASIS_RATE)
		return "Figures are events a second; changes are in points of the old session's total.";
	return diff->options->is_relative ?
		       "100% is all of a session's selected samples; changes are in points." :
		       "100% is all of a session's samples, idle included; changes are in points.";
}

static void add_row(struct table *table, const struct diff *diff, const struct diff_row *row)
{
	const struct key_list *by = &diff->options->by;
	const char *style = !row->is_significant		   ? STYLE_DIM :
			    (row->change > 0) != row->row->is_idle ? STYLE_RED :
								     STYLE_GREEN;

	add_figures(table, diff->basis, row);
	table_style(table, style);
	table_cell(table, "%s", diff_verdict(row));
	table_style(table, style);
	table_cell(table, "%" PRIu64, row->samples[OLD]);
	table_cell(table, "%" PRIu64, row->samples[NEW]);
	for (size_t k = 0; k < by->count; k++)
		add_key_cell(table, row->row, by->keys[k], "");
}

void write_diff_text(FILE *out, const struct diff *diff, bool colour)
{
	const struct diff_options *options = diff->options;
	g_autoptr(Table) table = table_create();

	write_side(out, "Old:", &diff->sides[OLD]);
	write_side(out, "New:", &diff->sides[NEW]);
	print_prose(
		out,
		"\n%zu of %zu rows changed by more than sampling noise (a %g%% risk of any false mark).",
		diff->significant, diff->compared, 100 * options->alpha);
	print_prose(out, "%s", explain_diff_figures(diff));
	if (!diff->rows->len)
		return;

	table_column(table, "Old", ALIGN_RIGHT);
	table_column(table, "New", ALIGN_RIGHT);
	table_column(table, "Change", ALIGN_RIGHT);
	table_column(table, "Verdict", ALIGN_LEFT);
	table_column(table, "Old n", ALIGN_RIGHT);
	table_optional(table);
	table_column(table, "New n", ALIGN_RIGHT);
	table_optional(table);
	for (size_t k = 0; k < options->by.count; k++)
		add_key_column(table, options->by.keys[k]);
	for (size_t i = 0; i < diff->rows->len; i++)
		add_row(table, diff, diff->rows->pdata[i]);
	fputc('\n', out);
	table_write(table, out, colour);
	if (diff->rows->len < diff->compared)
		print_prose(out, "... and %zu more rows%s", diff->compared - diff->rows->len,
			    diff->rows->len == options->limit ? "; see --limit 0" : "");
}

static json_t *side_json(const struct diff_side *side)
{
	const struct session *session = side->account->session;
	json_t *object = json_object();

	json_set(object, "session", json_text(session->path));
	json_set(object, "source", json_text(session->info.source));
	json_set(object, "event", json_text(diff_event(side)));
	json_set(object, "seconds", json_real(session->elapsed_ns / 1e9));
	json_set(object, "samples", json_integer(all_samples(side)));
	json_set(object, "selected", json_integer(side->selected.samples));
	json_set(object, "lost", json_integer(side->account->total.lost));
	return object;
}

static json_t *row_json(const struct diff *diff, const struct diff_row *row)
{
	json_t *object = keys_json(&diff->options->by, row->row);

	json_set(object, "old_samples", json_integer(row->samples[OLD]));
	json_set(object, "new_samples", json_integer(row->samples[NEW]));
	json_set(object, "old_percent", json_real(hundredths(row->percent[OLD])));
	json_set(object, "new_percent", json_real(hundredths(row->percent[NEW])));
	json_set(object, "change", json_real(hundredths(row->change)));
	for (enum side side = 0; diff->basis != BASIS_SHARE && side < NR_SIDES; side++) {
		g_autofree char *name =
			g_strjoin("_", side_names[side], basis_names[diff->basis], NULL);

		json_set(object, name, json_real(row->figures[side]));
	}
	json_set(object, "p", json_real(row->p));
	json_set(object, "corrected_p", json_real(row->corrected_p));
	json_set(object, "significant", json_boolean(row->is_significant));
	json_set(object, "verdict", json_text(diff_verdict(row)));
	return object;
}

void write_diff_json(FILE *out, const struct diff *diff)
{
	json_auto_t *header = json_object();

	for (enum side side = 0; side < NR_SIDES; side++)
		json_set(header, side_names[side], side_json(&diff->sides[side]));
	json_set(header, "relative", json_boolean(diff->options->is_relative));
	json_set(header, "basis", json_text(basis_names[diff->basis]));
	json_set(header, "alpha", json_real(diff->options->alpha));
	json_set(header, "compared", json_integer(diff->compared));
	json_set(header, "significant", json_integer(diff->significant));
	json_set(header, "warnings", json_texts(diff->warnings));
	fputc('{', out);
	json_dumpf(header, out, JSON_STYLE | JSON_EMBED);

	fputs(",\n \"rows\": [", out);
	for (size_t i = 0; i < diff->rows->len; i++) {
		json_auto_t *row = row_json(diff, diff->rows->pdata[i]);

		fputs(i ? ",\n  " : "\n  ", out);
		json_dumpf(row, out, JSON_STYLE);
	}
	fputs("]}\n", out);
}

void write_diff_csv(FILE *out, const struct diff *diff)
{
	write_key_titles(out, &diff->options->by, "");
	fputs("old_samples,new_samples,old_percent,new_percent,change,p,corrected_p,significant,verdict",
	      out);
	if (diff->basis != BASIS_SHARE)
		fprintf(out, ",old_%s,new_%s", basis_names[diff->basis], basis_names[diff->basis]);
	fputc('\n', out);
	for (size_t i = 0; i < diff->rows->len; i++) {
		const struct diff_row *row = diff->rows->pdata[i];

		write_keys(out, &diff->options->by, row->row);
		fprintf(out, "%" PRIu64 ",%" PRIu64 ",%.2f,%.2f,%.2f,%.4g,%.4g,%s,%s",
			row->samples[OLD], row->samples[NEW], hundredths(row->percent[OLD]),
			hundredths(row->percent[NEW]), hundredths(row->change), row->p,
			row->corrected_p, row->is_significant ? "true" : "false",
			diff_verdict(row));
		if (diff->basis != BASIS_SHARE)
			fprintf(out, ",%.6g,%.6g", row->figures[OLD], row->figures[NEW]);
		fputc('\n', out);
	}
}
