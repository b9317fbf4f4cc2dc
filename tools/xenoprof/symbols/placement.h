/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a symbol file to images: is it the kernel that was running, and where did
 * that lie?  Recording and reporting share this.
 */
#ifndef XENOPROF_SYMBOLS_PLACEMENT_H
#define XENOPROF_SYMBOLS_PLACEMENT_H

#include "symbols/image.h"
#include "symbols/symbol_file.h"

/* What was seen of a running kernel, or of Xen.  Each may be unknown: 0 or NULL. */
struct kernel_facts {
	char *build_id;
	char *release;
	uint64_t text_start, text_end; /* _stext and _etext. */
	uint64_t syscall_entry;
	bool is_pv;
	char *found_by;
};

void kernel_facts_clear(struct kernel_facts *facts);

/* Refuses a file that cannot be a hypervisor's, or cannot be a kernel's. */
bool check_file_kind(const struct symbol_file *file, bool for_xen, GError **error);

struct placement {
	const char *found_by;
	bool is_live; /* The symbols were read from the running kernel itself. */
	bool force; /* Use them even if they belong to another build. */
};

/* A list of the main image, and then the modules that the file has. */
GPtrArray *place_file(const struct symbol_file *file, const struct kernel_facts *facts,
		      struct placement how, GError **error);

#endif
