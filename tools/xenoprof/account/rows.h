/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rows of a report: buckets, resolved and merged by the keys that were asked for. */
#ifndef XENOPROF_ACCOUNT_ROWS_H
#define XENOPROF_ACCOUNT_ROWS_H

#include "account/aggregate.h"
#include "account/events.h"
#include "account/keys.h"
#include "account/names.h"

/* A key's value in a row.  Names have text, and the others a number. */
struct cell {
	bool is_known;
	const char *text;
	uint64_t number; /* For a domain, its id; for a time, ns since 1970. */
};

/* Unknown cells sort last. */
int compare_cells(const struct cell *left, const struct cell *right);

struct row {
	struct cell cells[NR_KEYS]; /* Unknown for the keys that were not asked for. */
	uint64_t offset; /* Of the address in the symbol, if the row has both. */
	uint64_t samples, irqs_off;
	const char *mode_title; /* What a table shows for the cell of KEY_MODE. */

	/* These are set only in rows by time. */
	double seconds; /* How much of the row's interval was recorded. */
	double cpus; /* The row's work in that time; NAN if unknown. */
	double waiting, blocked; /* In vCPUs, if the row is for whole domains; or else NAN. */
	/* The row is all user code of one address space, whose process is unknown. */
	bool is_unnamed_space;
	bool is_subsecond; /* The interval's length is not a whole number of seconds. */

	bool is_idle, is_own; /* All of its samples are idle ones, or the profiler's. */
	size_t column; /* The column of the event that the row is ranked by. */
	struct amount amounts[]; /* By column. */
};

struct row_set {
	const struct session *session;
	const struct key_list *by;
	const struct event_columns *columns;
	const struct ledger *ledger; /* Only needed for rows by time. */
	struct names *names;
	GHashTable *index;
	/* A cache in front of index.  It also owns the rows' memory. */
	struct dictionary *by_function;
	GPtrArray *rows;
	bool splits_unnamed; /* As in struct account_options. */
	bool hides_versions; /* Any kernel's image is "[kernel]", and any Xen's "[xen]". */
};

void row_set_init(struct row_set *set, const struct session *session, const struct key_list *by,
		  const struct event_columns *columns, const struct symbol_choices *choices);
void row_set_deinit(struct row_set *set);

/* Whether the samples are of the profiler itself, as far as their details tell. */
bool is_own_work(const struct session *session, const struct origin *origin);

/* Creates the row if it does not exist, and counts nothing. */
struct row *row_set_find(struct row_set *set, const struct origin *origin, uint64_t address,
			 struct location location);
struct row *row_set_add(struct row_set *set, const struct bucket *bucket, struct location location);

/* Samples sort downwards and all else upwards.  Ties go by the remaining keys. */
void row_set_sort(struct row_set *set, const struct key_list *order, bool reverse);

/* As a share of the total of the row's event, whatever the filters. */
double row_percent(const struct row_set *set, const struct row *row);

#endif
