/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opreport's layouts.  Users' programs parse them, so each width is an interface. */
#ifndef XENOPROF_OPROFILE_VIEW_H
#define XENOPROF_OPROFILE_VIEW_H

#include "oprofile/profile.h"

enum op_sort_key {
	SORT_SAMPLE,
	SORT_IMAGE,
	SORT_APP,
	SORT_SYMBOL,
	SORT_DEBUG,
	SORT_VMA,
	NR_SORT_KEYS
};

extern const char *const op_sort_names[NR_SORT_KEYS];

struct op_view {
	FILE *out;
	const struct op_profile *profile;
	enum op_sort_key order[NR_SORT_KEYS];
	size_t order_length;
	double threshold; /* In percent. */
	bool reverse, with_header, show_address, accumulate, global_percent;
};

/* The CPU, the events, and what separates the columns. */
void op_write_header(const struct op_view *view);

void op_write_images(const struct op_view *view);

/* Also the details, the call graph or the diff, if the profile was made for one. */
void op_write_symbols(const struct op_view *view);

/* What the layouts share. */

static inline const struct op_column *op_column_at(const struct op_view *view, size_t i)
{
	return view->profile->columns->pdata[i];
}

/* The event's period as requested, or else the mean period; 0 for a timer. */
uint64_t op_event_count(const struct op_column *column);

double op_share(const op_amounts *part, const op_amounts *whole, uint32_t slot);

#define OP_PERCENT_SIZE 32
/* Formats @percent in seven characters, and returns @text. */
const char *op_format_percent(char text[OP_PERCENT_SIZE], double percent);

/* Returns the rows that reach the threshold in some column, sorted.  The rows are borrowed. */
GPtrArray *op_shown_rows(const struct op_view *view, const GPtrArray *rows,
			 const op_amounts *whole);

/* Sorts larger amounts first. */
int op_compare_amounts(const struct op_view *view, const op_amounts *a, const op_amounts *b);

#endif
