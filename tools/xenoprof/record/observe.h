/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be learned of a running kernel, or of Xen, from the thing itself. */
#ifndef XENOPROF_RECORD_OBSERVE_H
#define XENOPROF_RECORD_OBSERVE_H

#include "host/host.h"

/*
 * Each fills in the facts that it can.  It returns the symbols, or NULL with
 * the reason, which has no remedy in it: the report adds that.
 */
struct symbol_file *observe_xen(struct host *host, struct kernel_facts *facts, GError **error);
struct symbol_file *observe_own_kernel(struct kernel_facts *facts, GError **error);

/* Xen generates its entry stubs at run time, so no symbol file has them. */
struct image *xen_stubs_image(struct host *host);

#endif
