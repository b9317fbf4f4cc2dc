// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of top's screen. */
#include <math.h>

#include "report/table.h"
#include "top/view.h"
#include "util/text.h"

#define KEYS_LINE "q quit  ? help  Enter open  Esc back  m mode  Space pause"
#define MAX_WARNING_LINES 2

/* A long name must not push the symbols off the screen. */
#define MAX_NAME_CHARACTERS 24

static const char *const help[] = {
	"Up, Down, k, j   choose a domain or a process",
	"Enter, Right     open it",
	"Esc, Left        go back",
	"PgUp, PgDn       scroll the symbols",
	"m                show all modes, or only xen, kernel or user",
	"Space            pause or resume the display",
	"q                quit",
	"",
	"1.00 is one CPU, all of the time.",
	"Waiting (for a CPU) and Blocked are in vCPUs.",
	"100% is all samples of the interval, idle included.",
};

static void clear_line(void *line)
{
	g_free(((struct screen_line *)line)->text);
}

static G_GNUC_PRINTF(3, 4) void add_line(GArray *lines, enum line_style style, const char *format,
					 ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	g_array_append_vals(lines, &(struct screen_line){ escape_for_terminal(text), style }, 1);
}

/* @chosen counts from the first row, and may be out of range. */
static void add_table(GArray *lines, const struct table *table, size_t chosen)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) rows = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	/* The screen needs one line for each row, and cuts it at its edge. */
	table_write_within(table, out, false, ANY_WIDTH);
	fclose(out);
	rows = g_strsplit(g_strchomp(text), "\n", -1);
	add_line(lines, LINE_PLAIN, "%s", "");
	add_line(lines, LINE_HEADING, "  %s", rows[0]);
	for (size_t i = 0; rows[i + 1]; i++)
		add_line(lines, i == chosen ? LINE_CHOSEN : LINE_PLAIN, "%c %s",
			 i == chosen ? '>' : ' ', rows[i + 1]);
}

static void name_cell(struct table *table, const char *name, const char *suffix)
{
	g_autofree char *safe = escape_for_terminal(name ?: "-");
	bool is_long = g_utf8_strlen(safe, -1) > MAX_NAME_CHARACTERS;

	if (is_long)
		*g_utf8_offset_to_pointer(safe, MAX_NAME_CHARACTERS - 3) = '\0';
	table_cell(table, "%s%s%s", safe, is_long ? "..." : "", suffix);
}

/* The first row to show, so that @chosen is among the @room visible rows. */
static size_t scroll_to(size_t chosen, size_t room)
{
	return chosen < room ? 0 : chosen - room + 1;
}

static void cpus_cell(struct table *table, double cpus)
{
	if (isnan(cpus))
		table_text(table, UNKNOWN_FIGURE);
	else
		table_cell(table, "%.2f", cpus);
}

static void add_domain_row(struct table *table, const struct top_domain *domain)
{
	name_cell(table, domain->name, domain->has_ended ? " (gone)" : "");
	if (domain->type)
		table_cell(table, "%" PRIu32, domain->domid);
	else
		table_cell(table, "-");
	table_cell(table, "%s", domain->type ?: "-");
	table_cell(table, "%" PRIu64, domain->samples);
	cpus_cell(table, domain->cpus);
	for (enum mode mode = 0; mode < MODE_IDLE; mode++)
		cpus_cell(table, domain->mode_cpus[mode]);
	for (int i = 0; i < 2; i++)
		if (domain->type)
			cpus_cell(table, i ? domain->blocked : domain->waiting);
		else
			table_cell(table, "-");
	table_cell(table, "%" PRIu64, domain->lost);
}

static void add_domains(GArray *lines, const struct view *view, size_t room)
{
	static const char *const titles[] = { "Samples", "CPUs",    "Xen",     "Kernel",
					      "User",	 "Waiting", "Blocked", "Lost" };
	const GArray *domains = view->snapshot->domains;
	const struct top_domain *all = (const struct top_domain *)domains->data;
	size_t chosen = view_domain(view) ? view_domain(view) - all : 0;
	g_autoptr(Table) table = table_create();
	size_t first;

	table_column(table, "Domain", ALIGN_LEFT);
	table_column(table, "ID", ALIGN_RIGHT);
	table_column(table, "Type", ALIGN_LEFT);
	for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
		table_column(table, titles[i], ALIGN_RIGHT);

	room = view->level == LEVEL_HOST ? room : 1;
	first = scroll_to(chosen, room);
	for (size_t i = first; i < MIN(domains->len, first + room); i++)
		add_domain_row(table, &all[i]);
	add_table(lines, table, view->level == LEVEL_HOST ? chosen - first : SIZE_MAX);
}

static struct table *share_table(void)
{
	struct table *table = table_create();

	table_column(table, "Percent", ALIGN_RIGHT);
	table_column(table, "Samples", ALIGN_RIGHT);
	return table;
}

static void add_share(struct table *table, const struct top_row *row)
{
	table_cell(table, "%.2f%%", row->percent);
	table_cell(table, "%" PRIu64, row->samples);
}

static void add_processes(GArray *lines, const struct view *view, size_t room)
{
	g_autoptr(GArray) rows = view_processes(view);
	g_autoptr(Table) table = share_table();
	size_t chosen = 0, first;

	while (chosen < rows->len && g_array_index(rows, struct top_row, chosen).pid != view->pid)
		chosen++;
	room = view->level == LEVEL_DOMAIN ? room : 1;
	first = scroll_to(chosen, room);

	table_column(table, "PID", ALIGN_RIGHT);
	table_column(table, "Process", ALIGN_LEFT);
	for (size_t i = first; i < MIN(rows->len, first + room); i++) {
		const struct top_row *row = &g_array_index(rows, struct top_row, i);

		add_share(table, row);
		table_cell(table, "%" PRIu32, row->pid);
		table_cell(table, "%s", row->process ?: "-");
	}
	add_table(lines, table, view->level == LEVEL_DOMAIN ? chosen - first : SIZE_MAX);
}

static void add_symbols(GArray *lines, struct view *view, size_t room)
{
	g_autoptr(GArray) rows = view_symbols(view);
	g_autoptr(Table) table = share_table();
	bool has_process = false;

	view->page = room;
	view->skipped = MIN(view->skipped, rows->len - MIN(rows->len, room));
	for (size_t i = 0; i < rows->len && view->level != LEVEL_PROCESS; i++)
		has_process |= !!g_array_index(rows, struct top_row, i).process;

	if (view->level == LEVEL_HOST)
		table_column(table, "Domain", ALIGN_LEFT);
	table_column(table, "Mode", ALIGN_LEFT);
	if (has_process)
		table_column(table, "Process", ALIGN_LEFT);
	table_column(table, "Symbol", ALIGN_LEFT);
	table_column(table, "Image", ALIGN_LEFT);

	for (size_t i = view->skipped; i < MIN(rows->len, view->skipped + room); i++) {
		const struct top_row *row = &g_array_index(rows, struct top_row, i);

		add_share(table, row);
		if (view->level == LEVEL_HOST)
			name_cell(table, row->domain, "");
		table_cell(table, "%s", row->mode < NR_MODES ? mode_names[row->mode] : "-");
		if (has_process)
			name_cell(table, row->process, "");
		table_cell(table, "%s", row->symbol ?: "(unresolved)");
		table_cell(table, "%s", row->image);
	}
	add_table(lines, table, SIZE_MAX);
}

static void add_header(GArray *lines, const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	g_autoptr(GString) place = g_string_new("All domains"), rest = g_string_new(NULL);

	if (!isnan(snapshot->idle_cpus))
		g_string_append_printf(rest, "; %.2f CPUs idle", snapshot->idle_cpus);
	if (snapshot->unaccounted_cpus >= NEGLIGIBLE_CPUS)
		g_string_append_printf(rest, "; %.2f unaccounted", snapshot->unaccounted_cpus);
	if (snapshot->profiler_cpus >= NEGLIGIBLE_CPUS)
		g_string_append_printf(rest, "; %.2f in xenoprof", snapshot->profiler_cpus);

	if (view->level != LEVEL_HOST)
		g_string_append_printf(place, " > %s", view_domain(view)->name);
	if (view->level == LEVEL_PROCESS)
		g_string_append_printf(place, " > pid %" PRIu32, view->pid);
	for (enum mode mode = 0, listed = 0; mode < NR_MODES; mode++)
		if (view->modes & 1 << mode)
			g_string_append_printf(place, "%s%s", listed++ ? " and " : ", only ",
					       mode_names[mode]);

	add_line(lines, LINE_HEADING, "%s", snapshot->title);
	add_line(lines, LINE_PLAIN, "%" PRIu64 " samples in %.1f s, %" PRIu64 " lost%s",
		 snapshot->samples, snapshot->seconds, snapshot->lost, rest->str);
	add_line(lines, LINE_HEADING, "%s%s", place->str, view->is_paused ? " (paused)" : "");
}

/* A table takes two lines besides its rows. */
static size_t room_left(const GArray *lines, size_t height)
{
	return MAX(height, lines->len + 3) - lines->len - 2;
}

static void add_tables(GArray *lines, struct view *view, size_t height)
{
	const struct top_domain *domain = view_domain(view);

	add_header(lines, view);
	add_domains(lines, view, MAX(room_left(lines, height) * 2 / 5, 1));
	if (view->level != LEVEL_HOST && domain->has_processes)
		add_processes(lines, view, MAX(room_left(lines, height) / 3, 1));
	else if (view->level != LEVEL_HOST && domain->type)
		add_line(lines, LINE_PLAIN,
			 "  Its processes need --inspect, or --active and the agent in it.");
	add_symbols(lines, view, room_left(lines, height));
}

static void cut_or_pad(GArray *lines, size_t height)
{
	while (lines->len < height)
		add_line(lines, LINE_PLAIN, "%s", "");
	g_array_set_size(lines, height);
}

GArray *view_lay_out(struct view *view, size_t height)
{
	GArray *lines = g_array_new(false, false, sizeof(struct screen_line));
	const GPtrArray *warnings = view->snapshot ? view->snapshot->warnings : NULL;
	size_t nr_warnings = warnings ? MIN(warnings->len, MIN(MAX_WARNING_LINES, height / 10)) : 0;
	size_t body = MAX(height, nr_warnings + 2) - nr_warnings - 1;

	g_array_set_clear_func(lines, clear_line);
	if (view->shows_help)
		for (size_t i = 0; i < G_N_ELEMENTS(help); i++)
			add_line(lines, LINE_PLAIN, "%s", help[i]);
	else if (view->snapshot)
		add_tables(lines, view, body);
	else
		add_line(lines, LINE_HEADING, "xenoprof top: taking the first samples");

	cut_or_pad(lines, body);
	for (size_t i = 0; i < nr_warnings; i++)
		add_line(lines, LINE_WARNING, "%s", (const char *)warnings->pdata[i]);
	add_line(lines, LINE_KEYS, "%s", view->notice ?: KEYS_LINE);
	cut_or_pad(lines, height);
	return lines;
}
