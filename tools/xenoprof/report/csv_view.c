// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows for spreadsheets, under the names that JSON gives their fields. */
#include "report/report.h"
#include "util/text.h"

static void write_cell(FILE *out, const struct cell *cell, enum key key)
{
	g_autofree char *text = cell->text ? escape_for_csv(cell->text) : NULL;

	if (text)
		fprintf(out, "%s,", text);
	if (!cell->is_known)
		fputc(',', out);
	else if (!text || key == KEY_DOMAIN)
		fprintf(out, key == KEY_ADDRESS ? "0x%" PRIx64 "," : "%" PRIu64 ",", cell->number);
}

void write_csv(FILE *out, const struct report *report)
{
	const struct key_list *by = &report->options->by;

	for (size_t k = 0; k < by->count; k++)
		fprintf(out, "%s,%s", key_names[by->keys[k]],
			by->keys[k] == KEY_DOMAIN ? "domid," : "");
	fputs("samples,percent\n", out);

	for (size_t i = 0; i < report->set.rows->len; i++) {
		const struct row *row = report->set.rows->pdata[i];

		for (size_t k = 0; k < by->count; k++)
			write_cell(out, &row->cells[by->keys[k]], by->keys[k]);
		fprintf(out, "%" PRIu64 ",%.2f\n", row->samples, row_percent(report, row));
	}
}
