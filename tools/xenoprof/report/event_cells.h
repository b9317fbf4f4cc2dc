/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The columns for events and their ratios, which the text report's tables share. */
#ifndef XENOPROF_REPORT_EVENT_CELLS_H
#define XENOPROF_REPORT_EVENT_CELLS_H

#include "account/account.h"
#include "report/table.h"

void add_event_columns(struct table *table, const struct account *account);
void add_ratio_columns(struct table *table, const struct event_columns *columns);
void add_ratio_cells(struct table *table, const struct event_columns *columns,
		     const struct amount *amounts);

/* Such as 12.3G. */
void add_count_cell(struct table *table, double count);

#endif
