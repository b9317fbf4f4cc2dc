/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JSON that a page shows.  It never has a "<". */
#ifndef XENOPROF_EXPORT_PAGE_DATA_H
#define XENOPROF_EXPORT_PAGE_DATA_H

#include "account/diff.h"

/* The report commands that read the page's session: all of it, and the page's window. */
struct page_commands {
	const char *of_session, *of_window;
};

void write_page_data(FILE *out, const struct account *account, struct page_commands commands);
void write_diff_page_data(FILE *out, const struct diff *diff);

#endif
