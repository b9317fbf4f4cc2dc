/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The modules of a running Linux, from its memory. */
#ifndef XENOPROF_SYMBOLS_GUEST_MODULES_H
#define XENOPROF_SYMBOLS_GUEST_MODULES_H

#include "symbols/btf.h"
#include "symbols/guest_kernel.h"
#include "symbols/image.h"

/* The most pages that one scan of the modules may read. */
#define GUEST_MODULES_MAX_PAGES 32768

#define MAX_MODULE_FIELDS 16

/* The layout of one kernel's struct module.  All zeros means that it has not been read yet. */
struct module_layout {
	uint32_t has_been_read;
	uint32_t module_size; /* 0 if the layout is unknown. */
	struct btf_member_info fields[MAX_MODULE_FIELDS];
};

/* The set owns a list of images for each module, under a string that identifies the module. */
GHashTable *module_set_create(void);

/*
 * Adds each module to the set @loaded, with no images if the set @known has it.  The error message
 * gives only the cause, and no remedy.
 */
bool guest_modules_read(const struct guest_kernel *kernel, struct module_layout *layout,
			struct guest_memory *memory, GHashTable *known, GHashTable *loaded,
			GError **error);

#endif
