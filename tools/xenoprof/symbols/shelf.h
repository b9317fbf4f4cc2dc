/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The paths of the files below one directory, listed once. */
#ifndef XENOPROF_SYMBOLS_SHELF_H
#define XENOPROF_SYMBOLS_SHELF_H

#include <glib.h>

struct shelf {
	GPtrArray *others; /* All that are not named like a module. */
	GHashTable *modules; /* By the module's name: an array of paths. */
	GHashTable *by_name; /* The same for every file, by its base name. */
	GStringChunk *strings;
};

struct shelf *shelf_create(const char *directory);
void shelf_destroy(struct shelf *shelf);

#endif
