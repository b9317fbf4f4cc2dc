/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that choose samples, for every command that shows some. */
#ifndef XENOPROF_CLI_FILTER_H
#define XENOPROF_CLI_FILTER_H

#include "cli/cli.h"
#include "account/account.h"

extern struct poptOption filter_options[];

#define FILTER_OPTIONS                                                               \
	{                                                                            \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, filter_options, 0, "Filters:", NULL \
	}

/* The caller clears @filter, also on failure. */
bool read_filter(struct filter *filter, GError **error);

/* Reads --depth, which defaults to 0. */
bool read_depth(unsigned int *depth_ret, GError **error);

#endif
