// SPDX-License-Identifier: GPL-2.0-or-later
/* A row for each symbol, with its addresses, or its callers and callees, indented around it. */
#include <math.h>

#include "oprofile/view.h"
#include "util/text.h"

#define RULE_WIDTH 79
#define INDENT "  "

enum width {
	VMA_WIDTH = 9,
	SAMPLES_WIDTH = 9,
	SUM_WIDTH = 14,
	PERCENT_WIDTH = 9,
	SUM_PERCENT_WIDTH = 11,
	DIFF_WIDTH = 10,
	LINE_WIDTH = 28,
	NAME_WIDTH = 25,
};

struct layout {
	const struct op_view *view;
	const struct op_options *options;
	bool shows_app, shows_image;
	int address_digits;
	size_t padding; /* The last field's padding, held back so that no line ends in spaces. */
};

static void G_GNUC_PRINTF(3, 4) field(struct layout *layout, size_t width, const char *format, ...)
{
	g_autofree char *text = NULL;
	size_t used;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	fprintf(layout->view->out, "%*s%s", (int)layout->padding, "", text);
	used = display_width(text);
	layout->padding = used < width ? width - used : 1;
}

static void percent_field(struct layout *layout, size_t width, double percent)
{
	char text[OP_PERCENT_SIZE];

	field(layout, width, "%s", op_format_percent(text, percent));
}

static void end_line(struct layout *layout)
{
	fputc('\n', layout->view->out);
	layout->padding = 0;
}

static void write_titles(struct layout *layout)
{
	const struct op_view *view = layout->view;

	if (view->show_address)
		field(layout, VMA_WIDTH, "vma");
	for (size_t i = 0; i < view->profile->columns->len; i++) {
		field(layout, SAMPLES_WIDTH, "samples");
		if (view->accumulate)
			field(layout, SUM_WIDTH, "cum. samples");
		field(layout, PERCENT_WIDTH, "%%");
		if (view->accumulate)
			field(layout, SUM_PERCENT_WIDTH, "cum. %%");
		if (layout->options->is_diff)
			field(layout, DIFF_WIDTH, "diff %%");
	}
	if (layout->options->with_lines)
		field(layout, LINE_WIDTH, "linenr info");
	if (layout->shows_image)
		field(layout, NAME_WIDTH, "image name");
	if (layout->shows_app)
		field(layout, NAME_WIDTH, "app name");
	field(layout, 0, "symbol name");
	end_line(layout);
}

/* The numbers of one line. */
struct figures {
	const op_amounts *amounts, *whole;
	op_amounts *sum; /* The running total of this line and the lines of its kind above it. */
};

static void clear_figures(struct figures *figures)
{
	g_clear_pointer(&figures->sum, g_array_unref);
}

#define auto_figures __attribute__((cleanup(clear_figures))) struct figures

static void write_change(struct layout *layout, double old, double new)
{
	char text[OP_PERCENT_SIZE];

	if (old == new)
		percent_field(layout, DIFF_WIDTH, 0);
	else if (!old || !new)
		field(layout, DIFF_WIDTH, "%s", new ? "+++" : "---");
	else
		field(layout, DIFF_WIDTH, "%c%s", new > old ? '+' : '-',
		      g_strchug((char *)op_format_percent(text, fabs(100 * (new - old) / old))));
}

static void write_column(struct layout *layout, const struct figures *figures, uint32_t slot)
{
	double share = op_share(figures->amounts, figures->whole, slot);
	double old_share = op_share(figures->amounts, figures->whole, slot + OP_OLD);
	bool has_vanished = old_share && !share;

	field(layout, SAMPLES_WIDTH, "%" PRIu64,
	      op_amount(figures->amounts, slot + (has_vanished ? OP_OLD : OP_NEW)).samples);
	if (layout->view->accumulate)
		field(layout, SUM_WIDTH, "%" PRIu64, op_amount(figures->sum, slot).samples);
	if (has_vanished)
		field(layout, PERCENT_WIDTH, "---");
	else
		percent_field(layout, PERCENT_WIDTH, share);
	if (layout->view->accumulate)
		percent_field(layout, SUM_PERCENT_WIDTH,
			      op_share(figures->sum, figures->whole, slot));
	if (layout->options->is_diff)
		write_change(layout, old_share, share);
}

static void write_row(struct layout *layout, const char *indent, const struct op_row *row,
		      struct figures *figures, const char *suffix)
{
	const struct op_view *view = layout->view;

	op_amounts_add(&figures->sum, figures->amounts);
	fputs(indent, view->out);
	if (view->show_address)
		field(layout, VMA_WIDTH, "%0*" PRIx64, layout->address_digits, row->address);
	for (size_t i = 0; i < view->profile->columns->len; i++)
		write_column(layout, figures, op_column_at(view, i)->slot);
	if (row->line)
		field(layout, LINE_WIDTH, "%s", row->line);
	if (row->symbol && layout->shows_image)
		field(layout, NAME_WIDTH, "%s", row->image);
	if (row->symbol && layout->shows_app)
		field(layout, NAME_WIDTH, "%s", row->app);
	if (row->symbol)
		field(layout, 0, "%s%s", row->symbol, suffix);
	end_line(layout);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct op_row *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->address > b->address) - (a->address < b->address);
}

static void write_details(struct layout *layout, const struct op_row *row)
{
	const struct op_view *view = layout->view;
	auto_figures figures = { .whole = view->global_percent ? view->profile->total :
								 row->amounts };

	g_ptr_array_sort(row->details, compare_addresses);
	for (size_t i = 0; i < row->details->len; i++) {
		const struct op_row *detail = row->details->pdata[i];

		figures.amounts = detail->amounts;
		write_row(layout, INDENT, detail, &figures, "");
	}
}

static int compare_calls(const void *left, const void *right, void *view)
{
	const struct op_call *a = *(void *const *)left, *b = *(void *const *)right;

	return op_compare_amounts(view, a->amounts, b->amounts);
}

/* The heaviest calls are printed nearest to the function. */
static void write_calls(struct layout *layout, struct op_row *row, enum direction direction)
{
	const struct op_view *view = layout->view;
	struct op_call self = { .ends[CALLEES] = row, .amounts = row->amounts };
	g_autoptr(GPtrArray) calls = g_ptr_array_new();
	g_autoptr(GArray) all = NULL;
	auto_figures figures = {};

	if (direction == CALLEES)
		g_ptr_array_add(calls, &self);
	if (row->calls[direction])
		g_ptr_array_extend(calls, row->calls[direction], NULL, NULL);
	g_ptr_array_sort_with_data(calls, compare_calls, (void *)view);
	for (size_t i = 0; i < calls->len; i++)
		op_amounts_add(&all, ((struct op_call *)calls->pdata[i])->amounts);

	figures.whole = view->global_percent ? view->profile->total : all;
	for (size_t i = 0; i < calls->len; i++) {
		const struct op_call *call =
			calls->pdata[direction == CALLERS ? calls->len - 1 - i : i];

		figures.amounts = call->amounts;
		write_row(layout, INDENT, call->ends[direction], &figures,
			  call == &self ? " [self]" : "");
	}
}

static void write_rule(const struct layout *layout)
{
	g_autofree char *rule = g_strnfill(RULE_WIDTH, '-');

	if (layout->options->with_calls)
		fprintf(layout->view->out, "%s\n", rule);
}

static void extend_layout(struct layout *layout, const struct op_row *row,
			  const struct op_row *first)
{
	layout->shows_app |= row->app != first->app;
	layout->shows_image |= row->image != row->app;
	if (row->address > UINT32_MAX)
		layout->address_digits = 16;
	for (size_t i = 0; row->details && i < row->details->len; i++)
		if (((const struct op_row *)row->details->pdata[i])->address > UINT32_MAX)
			layout->address_digits = 16;
}

void op_write_symbols(const struct op_view *view)
{
	const struct op_profile *profile = view->profile;
	const GPtrArray *all =
		profile->options->with_calls ? profile->known_rows->values : profile->rows;
	g_autoptr(GPtrArray) shown = op_shown_rows(view, profile->rows, profile->total);
	struct layout layout = { view, profile->options, .address_digits = 8 };
	auto_figures figures = { .whole = profile->total };

	for (size_t i = 0; i < all->len; i++)
		extend_layout(&layout, all->pdata[i], all->pdata[0]);
	if (view->with_header)
		write_titles(&layout);
	write_rule(&layout);

	for (size_t i = 0; i < shown->len; i++) {
		struct op_row *row = shown->pdata[i];

		if (layout.options->with_calls)
			write_calls(&layout, row, CALLERS);
		figures.amounts = row->amounts;
		write_row(&layout, "", row, &figures, "");
		if (row->details)
			write_details(&layout, row);
		if (layout.options->with_calls)
			write_calls(&layout, row, CALLEES);
		write_rule(&layout);
	}
}
