/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile for pprof and the servers that read its format: symbolized, labelled and gzipped. */
#ifndef XENOPROF_EXPORT_PPROF_H
#define XENOPROF_EXPORT_PPROF_H

#include "account/account.h"

#define PPROF_DETAILS (DETAIL_VCPU | DETAIL_PROCESS)

/*
 * @account has stacks, with PPROF_DETAILS.  @out need not be seekable.  @for_scrapers merges the
 * rarest stacks until the profile is within Pyroscope's default limits.
 */
void write_pprof(FILE *out, const struct account *account, bool for_scrapers);

#endif
