// SPDX-License-Identifier: GPL-2.0-or-later
/* A row for each application, with its images indented below it. */
#include "oprofile/view.h"

#define TITLE_WIDTH 17

static char *column_title(const struct op_column *column)
{
	if (column->tid != UNKNOWN_ID)
		return g_strdup_printf("tid:%" PRIu32, column->tid);
	if (column->tgid != UNKNOWN_ID)
		return g_strdup_printf("tgid:%" PRIu32, column->tgid);
	if (column->cpu != UNKNOWN_ID)
		return g_strdup_printf("cpu:%" PRIu32, column->cpu);
	return g_strdup_printf("%s:%" PRIu64, column->event.name, op_event_count(column));
}

static void write_repeated(const struct op_view *view, const char *indent, const char *text)
{
	fprintf(view->out, "\n%s", indent);
	for (size_t i = 0; i < view->profile->columns->len; i++)
		fputs(text, view->out);
}

static void write_titles(const struct op_view *view, const char *indent)
{
	if (!view->with_header)
		return;
	fputs(indent, view->out);
	for (size_t i = 0; i < view->profile->columns->len; i++) {
		g_autofree char *title = column_title(op_column_at(view, i));
		g_autofree char *start =
			g_utf8_substring(title, 0, MIN(g_utf8_strlen(title, -1), TITLE_WIDTH - 3));

		if (g_utf8_strlen(title, -1) > TITLE_WIDTH)
			fprintf(view->out, "%s...|", start);
		else
			fprintf(view->out, "%*s|", TITLE_WIDTH, title);
	}
	write_repeated(view, indent, "  samples|      %|");
	write_repeated(view, indent, "------------------");
	fputc('\n', view->out);
}

static void write_row(const struct op_view *view, const char *indent, const struct op_row *row,
		      const op_amounts *whole)
{
	char text[OP_PERCENT_SIZE];

	fputs(indent, view->out);
	for (size_t i = 0; i < view->profile->columns->len; i++) {
		uint32_t slot = op_column_at(view, i)->slot;

		fprintf(view->out, "%9" PRIu64 " %s ", op_amount(row->amounts, slot).samples,
			op_format_percent(text, op_share(row->amounts, whole, slot)));
	}
	fprintf(view->out, "%s\n", row->image);
}

static void write_dependents(const struct op_view *view, const struct op_row *app)
{
	const op_amounts *whole = view->global_percent ? view->profile->total : app->amounts;
	const struct op_row *first = app->details->pdata[0];
	g_autoptr(GPtrArray) shown = op_shown_rows(view, app->details, whole);

	if (!shown->len || (app->details->len == 1 && first->image == app->app))
		return;
	write_titles(view, "\t");
	for (size_t i = 0; i < shown->len; i++)
		write_row(view, "\t", shown->pdata[i], whole);
}

static void destroy_app(void *data)
{
	struct op_row *app = data;

	g_clear_pointer(&app->amounts, g_array_unref);
	g_ptr_array_unref(app->details);
	g_free(app);
}

/* Each application's row has its images in details. */
static GPtrArray *list_apps(const struct op_profile *profile)
{
	GPtrArray *apps = g_ptr_array_new_with_free_func(destroy_app);
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < profile->rows->len; i++) {
		struct op_row *row = profile->rows->pdata[i];
		struct op_row *app = g_hash_table_lookup(by_name, row->app);

		if (!app) {
			app = g_new0(struct op_row, 1);
			app->app = app->image = row->app;
			app->details = g_ptr_array_new();
			g_hash_table_insert(by_name, (void *)row->app, app);
			g_ptr_array_add(apps, app);
		}
		op_amounts_add(&app->amounts, row->amounts);
		g_ptr_array_add(app->details, row);
	}
	return apps;
}

void op_write_images(const struct op_view *view)
{
	g_autoptr(GPtrArray) apps = list_apps(view->profile);
	g_autoptr(GPtrArray) shown = op_shown_rows(view, apps, view->profile->total);

	write_titles(view, "");
	for (size_t i = 0; i < shown->len; i++) {
		write_row(view, "", shown->pdata[i], view->profile->total);
		if (!view->profile->options->without_dependents)
			write_dependents(view, shown->pdata[i]);
	}
}
