/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The modules of a running Linux, from its memory. */
#ifndef XENOPROF_SYMBOLS_GUEST_MODULES_H
#define XENOPROF_SYMBOLS_GUEST_MODULES_H

#include "symbols/guest_kernel.h"
#include "symbols/image.h"

/* What one look at the modules may cost. */
#define GUEST_MODULES_MAX_PAGES 32768

struct guest_modules *guest_modules_create(const struct guest_kernel *kernel);
void guest_modules_destroy(struct guest_modules *modules);

/*
 * Adds each module to @loaded: a list of images, under a string that identifies
 * it.  The list is empty if @known has that string.  The error has no remedy.
 */
bool guest_modules_read(struct guest_modules *modules, struct guest_memory *memory,
			GHashTable *known, GHashTable *loaded, GError **error);

#endif
