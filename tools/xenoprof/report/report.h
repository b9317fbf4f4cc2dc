/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An account, or the difference of two, as text, JSON and CSV. */
#ifndef XENOPROF_REPORT_REPORT_H
#define XENOPROF_REPORT_REPORT_H

#include <jansson.h>
#include <stdio.h>

#include "account/callgraph.h"
#include "account/diff.h"
#include "report/table.h"

/* @cpus is in the unit of struct cpu_use. */
char *format_cpus(const struct account *account, double cpus);
void add_cpus_cell(struct table *table, const struct account *account, double cpus);

/* For a figure that does not apply to every row, and is NAN there. */
void add_figure_cell(struct table *table, double figure);

/* The time that a session covers, by the wall clock; NULL if that is unknown. */
char *describe_time(const struct session *session);

/* @findings may be NULL, here and for JSON. */
void write_text(FILE *out, const struct account *account, const GArray *findings, bool colour);
void write_waits(FILE *out, const struct account *account, bool colour);
void write_domains(FILE *out, const struct account *account, bool colour);
void write_callgraph(FILE *out, const struct account *account, bool colour);
void write_symbol_status(FILE *out, const struct account *account, bool colour);
void write_json(FILE *out, const struct account *account, const GArray *findings);
void write_csv(FILE *out, const struct account *account);
void write_waits_csv(FILE *out, const struct account *account);

/* A row's keys, in JSON and in CSV.  Each CSV field ends with a comma. */
json_t *keys_json(const struct key_list *by, const struct row *row);
void write_key_titles(FILE *out, const struct key_list *by, const char *prefix);
void write_keys(FILE *out, const struct key_list *by, const struct row *row);

char *describe_diff_side(const struct diff_side *side);
const char *explain_diff_figures(const struct diff *diff);
const char *diff_verdict(const struct diff_row *row);
void write_diff_text(FILE *out, const struct diff *diff, bool colour);
void write_diff_json(FILE *out, const struct diff *diff);
void write_diff_csv(FILE *out, const struct diff *diff);

#endif
