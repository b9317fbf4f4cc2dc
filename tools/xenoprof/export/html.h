/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Self-contained HTML pages, for the first event.  Their scripts and styles are in page/. */
#ifndef XENOPROF_EXPORT_HTML_H
#define XENOPROF_EXPORT_HTML_H

#include "export/page_data.h"

#define HTML_DETAILS DETAIL_PROCESS

/* @account was made with stacks, waits and a timeline, and with HTML_DETAILS. */
void write_html(FILE *out, const struct account *account, struct page_commands commands);

/* The diff's accounts were made with stacks, and with HTML_DETAILS. */
void write_diff_html(FILE *out, const struct diff *diff);

#endif
