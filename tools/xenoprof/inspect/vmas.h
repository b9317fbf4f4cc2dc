/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The executable mappings of a process: from a maple tree since Linux 6.1, and a list before. */
#ifndef XENOPROF_INSPECT_VMAS_H
#define XENOPROF_INSPECT_VMAS_H

#include "inspect/view.h"

#define MAX_CODE_VMAS 8192

struct vma {
	uint64_t start, end;
	uint64_t offset; /* In the file. */
	uint64_t file, cache; /* The addresses of its struct file and address_space; or 0. */
};

/*
 * Appends the executable VMAs that overlap @first to @last, in address order.  Returns false if
 * some may be missing, as when the process changed its mappings meanwhile.
 */
bool read_vmas(struct linux_view *view, uint64_t mm, uint64_t first, uint64_t last, GArray *vmas);

#endif
