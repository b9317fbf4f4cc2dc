// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/event_cells.h"

void add_event_columns(struct table *table, const struct account *account)
{
	for (size_t i = 0; i < account->columns.count; i++)
		table_column(table, event_name(account->session, account->columns.events[i]),
			     ALIGN_RIGHT);
}

void add_ratio_columns(struct table *table, const struct event_columns *columns)
{
	for (size_t i = 0; i < columns->nr_ratios; i++)
		table_column(table, columns->ratios[i].ratio->title, ALIGN_RIGHT);
}

void add_ratio_cells(struct table *table, const struct event_columns *columns,
		     const struct amount *amounts)
{
	for (size_t i = 0; i < columns->nr_ratios; i++) {
		double value = column_ratio(&columns->ratios[i], amounts);

		if (value < 0)
			table_cell(table, "-");
		else
			table_cell(table, "%.2f%s", value, columns->ratios[i].ratio->unit);
	}
}

void add_count_cell(struct table *table, double count)
{
	static const char *const prefixes[] = { "", "K", "M", "G", "T", "P" };
	size_t step = 0;

	for (; count >= 1000 && step + 1 < G_N_ELEMENTS(prefixes); step++)
		count /= 1000;
	table_cell(table, "%.*f%s", step ? 2 : 0, count, prefixes[step]);
}
