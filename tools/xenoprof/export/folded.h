/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stacks as lines of "domain;outermost;...;innermost COUNT", for the report's first event. */
#ifndef XENOPROF_EXPORT_FOLDED_H
#define XENOPROF_EXPORT_FOLDED_H

#include "account/account.h"

/* @account must have with_stacks and merges_names, and DETAIL_PROCESS if @with_processes. */
void write_folded(FILE *out, const struct account *account, bool with_processes);

#endif
