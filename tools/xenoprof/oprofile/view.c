// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/view.h"

#include <math.h>

const char *const op_sort_names[NR_SORT_KEYS] = { "sample", "image", "app-name",
						  "symbol", "debug", "vma" };

uint64_t op_event_count(const struct op_column *column)
{
	if (column->event.period || column->event.is_timer || !column->all.samples)
		return column->event.period;
	return whole_count(round(column->all.weight / column->all.samples));
}

double op_share(const op_amounts *part, const op_amounts *whole, uint32_t slot)
{
	return amount_percent(op_amount(part, slot), op_amount(whole, slot));
}

const char *op_format_percent(char text[OP_PERCENT_SIZE], double percent)
{
	/* Each further digit before the point takes the place of a decimal. */
	int decimals = 4;

	if (!percent)
		return strcpy(text, "      0");
	if (percent <= 0.001)
		snprintf(text, OP_PERCENT_SIZE, "%7.1e", percent);
	else
		while (snprintf(text, OP_PERCENT_SIZE, "%7.*f", decimals, percent) > 7 && decimals)
			decimals--;
	return text;
}

static void write_event(const struct op_view *view, const struct op_column *column)
{
	const struct op_event *event = &column->event;

	if (event->is_timer)
		fputs("Profiling through timer interrupt\n", view->out);
	else
		fprintf(view->out,
			"Counted %s events (%s) with a unit mask of 0x%02x (%s) count %" PRIu64
			"\n",
			event->name, event->description, event->unit_mask,
			event->unit_mask ? "unnamed" : "No unit mask", op_event_count(column));
}

static bool is_first_of_event(const struct op_view *view, size_t index)
{
	const struct op_event *event = &op_column_at(view, index)->event;

	for (size_t i = 0; i < index; i++) {
		const struct op_event *other = &op_column_at(view, i)->event;

		if (other->name == event->name && other->period == event->period &&
		    other->unit_mask == event->unit_mask)
			return false;
	}
	return true;
}

static void write_separation(const struct op_view *view, const struct op_column *column)
{
	bool has_cpu = column->cpu != UNKNOWN_ID;
	const char *start = has_cpu ? ", in processes" : "Processes";

	if (has_cpu)
		fprintf(view->out, "Samples on CPU %" PRIu32, column->cpu);
	if (column->tid != UNKNOWN_ID)
		fprintf(view->out, "%s with a thread ID of %" PRIu32, start, column->tid);
	else if (column->tgid != UNKNOWN_ID)
		fprintf(view->out, "%s with a thread group ID of %" PRIu32, start, column->tgid);
	else if (!has_cpu)
		fputs("Samples of no known CPU or thread", view->out);
	fputc('\n', view->out);
}

void op_write_header(const struct op_view *view)
{
	bool is_separated = view->profile->options->separation & (SEPARATE_CPU | SEPARATE_TGID);
	size_t count = view->profile->columns->len;

	fprintf(view->out, "%s\n", view->profile->cpu_line);
	for (size_t i = 0; i < count; i++)
		if (!is_separated || is_first_of_event(view, i))
			write_event(view, op_column_at(view, i));
	for (size_t i = 0; is_separated && i < count; i++)
		write_separation(view, op_column_at(view, i));
}

int op_compare_amounts(const struct op_view *view, const op_amounts *a, const op_amounts *b)
{
	for (enum op_side side = OP_NEW; side <= OP_OLD; side++) {
		for (size_t i = 0; i < view->profile->columns->len; i++) {
			uint32_t slot = op_column_at(view, i)->slot + side;
			double left = op_amount(a, slot).weight, right = op_amount(b, slot).weight;

			if (left != right)
				return left < right ? 1 : -1;
		}
	}
	return 0;
}

static int compare_by(const struct op_view *view, enum op_sort_key key, const struct op_row *a,
		      const struct op_row *b)
{
	switch (key) {
	case SORT_SAMPLE:
		return op_compare_amounts(view, a->amounts, b->amounts);
	case SORT_IMAGE:
		return strcmp(a->image, b->image);
	case SORT_APP:
		return strcmp(a->app, b->app);
	case SORT_SYMBOL:
		return g_strcmp0(a->symbol, b->symbol);
	case SORT_DEBUG:
		return strverscmp(a->line ?: "", b->line ?: "");
	default:
		return (a->address > b->address) - (a->address < b->address);
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct op_row *a = *(void *const *)left, *b = *(void *const *)right;
	const struct op_view *view = context;
	int order = 0;

	for (size_t i = 0; !order && i < view->order_length; i++)
		order = compare_by(view, view->order[i], a, b);
	for (enum op_sort_key key = 0; !order && key < NR_SORT_KEYS; key++)
		order = compare_by(view, key, a, b);
	return view->reverse ? -order : order;
}

static bool reaches_threshold(const struct op_view *view, const struct op_row *row,
			      const op_amounts *whole)
{
	for (uint32_t slot = 0; slot < 2 * view->profile->columns->len; slot++)
		if (op_share(row->amounts, whole, slot) >= view->threshold)
			return true;
	return false;
}

GPtrArray *op_shown_rows(const struct op_view *view, const GPtrArray *rows, const op_amounts *whole)
{
	GPtrArray *shown = g_ptr_array_new();

	for (size_t i = 0; i < rows->len; i++)
		if (reaches_threshold(view, rows->pdata[i], whole))
			g_ptr_array_add(shown, rows->pdata[i]);
	g_ptr_array_sort_with_data(shown, compare_rows, (void *)view);
	return shown;
}
