/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A page's figures by step, from which it computes any range of time.  page/timeline.js reads them.
 */
#ifndef XENOPROF_EXPORT_PAGE_SERIES_H
#define XENOPROF_EXPORT_PAGE_SERIES_H

#include "account/timeline.h"
#include "export/page_tree.h"

/* Adds the steps' times, and the series that belong to no single domain. */
void set_page_steps(json_t *page, const struct timeline *timeline);

/* Each writes the numbers of one array. */
void write_domain_series(FILE *out, const struct timeline *timeline, const GPtrArray *domains);
void write_holder_series(FILE *out, const struct timeline *timeline);

/* @nodes has the node of each stack that is on the page. */
void write_cell_series(FILE *out, const struct timeline *timeline, GHashTable *nodes);

#endif
