// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/key_cells.h"

#define HOT_PERCENT 5
#define WARM_PERCENT 0.5

void add_key_column(struct table *table, enum key key)
{
	static const char *const titles[NR_KEYS] = {
		[KEY_VCPU] = "vCPU", [KEY_CPU] = "CPU", [KEY_PID] = "PID"
	};
	g_autofree char *title = g_strdup(key_names[key]);

	*title = g_ascii_toupper(*title);
	table_column(table, titles[key] ?: title, titles[key] ? ALIGN_RIGHT : ALIGN_LEFT);
	if (key == KEY_ADDRESS)
		table_fit(table, FIT_WHOLE);
}

void add_key_cell(struct table *table, const struct row *row, enum key key, const char *prefix)
{
	const struct cell *cell = &row->cells[key];

	if (!cell->is_known) {
		table_cell(table, "%s%s", prefix, key == KEY_SYMBOL ? "(unresolved)" : "-");
		table_style(table, STYLE_DIM);
	} else if (key == KEY_DOMAIN && cell->number == IDLE_DOMID && !row->is_idle &&
		   row->cells[KEY_MODE].is_known) {
		table_cell(table, "%s%s", prefix, domain_title(IDLE_DOMID, NULL));
	} else if (key == KEY_SYMBOL && row->cells[KEY_ADDRESS].is_known && !row->is_idle) {
		table_cell(table, "%s%s+0x%" PRIx64, prefix, cell->text, row->offset);
	} else if (cell->text && !*prefix) {
		table_text(table, cell->text);
	} else if (cell->text) {
		table_cell(table, "%s%s", prefix, cell->text);
	} else {
		table_cell(table, key == KEY_ADDRESS ? "%s%016" PRIx64 : "%s%" PRIu64, prefix,
			   cell->number);
	}
}

void add_share_cell(struct table *table, const struct row *row, double share)
{
	table_cell(table, "%.2f%%", share);
	table_style(table, row->is_idle		 ? STYLE_DIM :
			   share >= HOT_PERCENT	 ? STYLE_RED :
			   share >= WARM_PERCENT ? STYLE_GREEN :
						   NULL);
}
