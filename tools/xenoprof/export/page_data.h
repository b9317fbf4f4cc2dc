/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JSON that a page shows.  It never contains "<". */
#ifndef XENOPROF_EXPORT_PAGE_DATA_H
#define XENOPROF_EXPORT_PAGE_DATA_H

#include "account/diff.h"

/* "xenoprof report" command lines for the whole session, and for the page's window. */
struct page_commands {
	const char *of_session, *of_window;
};

void write_page_data(FILE *out, const struct account *account, struct page_commands commands);
void write_diff_page_data(FILE *out, const struct diff *diff);

#endif
