// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/key_cells.h"

#define HOT_PERCENT 5
#define WARM_PERCENT 0.5

/* A time before 1971 means that the session has no start date. */
#define UNDATED_NS (365 * 86400 * NS_PER_SECOND)

void add_key_column(struct table *table, enum key key)
{
	static const char *const titles[NR_KEYS] = {
		[KEY_VCPU] = "vCPU", [KEY_CPU] = "CPU", [KEY_PID] = "PID", [KEY_THREAD] = "Thread"
	};
	g_autofree char *title = g_strdup(key_names[key]);

	*title = g_ascii_toupper(*title);
	g_strdelimit(title, "_", ' ');
	table_column(table, titles[key] ?: title, titles[key] ? ALIGN_RIGHT : ALIGN_LEFT);
	if (is_address_key(key) || key == KEY_TIME)
		table_overflow(table, OVERFLOW_KEEP);
}

static void add_time_cell(struct table *table, const struct row *row)
{
	int64_t time_ns = row->cells[KEY_TIME].number;
	g_autofree char *clock = format_moment(time_ns, "%F %T");

	if (time_ns < UNDATED_NS)
		table_cell(table, "+%g s", time_ns / 1e9);
	else if (row->is_subsecond)
		table_cell(table, "%s.%03d", clock, (int)(time_ns / 1000000 % 1000));
	else
		table_text(table, clock);
}

void add_key_cell(struct table *table, const struct row *row, enum key key, const char *prefix)
{
	const struct cell *cell = &row->cells[key];

	if (key == KEY_SYMBOL && row->is_unnamed_space) {
		table_cell(table, "%s(unresolved, in address space 0x%" PRIx64 ")", prefix,
			   row->cells[KEY_ADDRESS_SPACE].number);
		table_style(table, STYLE_DIM);
	} else if (!cell->is_known) {
		table_cell(table, "%s%s", prefix, key == KEY_SYMBOL ? "(unresolved)" : "-");
		table_style(table, STYLE_DIM);
	} else if (key == KEY_TIME) {
		add_time_cell(table, row);
	} else if (key == KEY_MODE && row->mode_title) {
		table_cell(table, "%s%s", prefix, row->mode_title);
	} else if (key == KEY_ADDRESS_SPACE) {
		table_cell(table, "%s0x%" PRIx64, prefix, cell->number);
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
