/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The columns that name a row, which the flat table and the call graph share. */
#ifndef XENOPROF_REPORT_KEY_CELLS_H
#define XENOPROF_REPORT_KEY_CELLS_H

#include "account/rows.h"
#include "report/table.h"

/* What 100% is, where samples of time have different periods. */
#define WEIGHED_WHOLE "all of the time in the profile; samples weigh by their period"

void add_key_column(struct table *table, enum key key);
void add_key_cell(struct table *table, const struct row *row, enum key key, const char *prefix);

/* In percent, coloured by how hot it is. */
void add_share_cell(struct table *table, const struct row *row, double share);

#endif
