/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files behind an inspected guest's mappings. */
#ifndef XENOPROF_INSPECT_PROGRAMS_H
#define XENOPROF_INSPECT_PROGRAMS_H

#include "inspect/files.h"
#include "inspect/vmas.h"
#include "symbols/image.h"
#include "symbols/segments.h"

/* Other threads may read file, image and code, but not the flags. */
struct guest_program {
	struct cached_file file;
	struct image *image;
	struct code_segments code;
	bool are_names_requested, are_rules_requested;
};

/* With @is_own_domain, the programs' paths can be opened on this machine. */
struct guest_programs *guest_programs_create(bool is_own_domain);
void guest_programs_destroy(struct guest_programs *programs);

/* Returns NULL past MAX_PROGRAMS, or once the view's budget is spent. */
struct guest_program *find_guest_program(struct guest_programs *programs, struct linux_view *view,
					 uint64_t mm, const struct vma *vma);

/*
 * Returns a new image with the program's symbols, and with its unwind rules if asked; or NULL.
 * @sysroot is a directory with the guest's files, or NULL.
 */
struct image *read_guest_program(struct linux_view *view, const struct guest_program *program,
				 const char *sysroot, bool with_rules);

#endif
