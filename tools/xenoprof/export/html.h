/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One page that needs nothing else, for the report's first event.  Its parts are in page/. */
#ifndef XENOPROF_EXPORT_HTML_H
#define XENOPROF_EXPORT_HTML_H

#include "account/account.h"

#define HTML_DETAILS DETAIL_PROCESS

/* @account has stacks, with HTML_DETAILS. */
void write_html(FILE *out, const struct account *account);

/* The JSON that the page shows.  It never has a "<". */
void write_page_data(FILE *out, const struct account *account);

#endif
