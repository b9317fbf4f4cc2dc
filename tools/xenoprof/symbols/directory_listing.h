/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The paths of the files below one directory, listed once. */
#ifndef XENOPROF_SYMBOLS_DIRECTORY_LISTING_H
#define XENOPROF_SYMBOLS_DIRECTORY_LISTING_H

#include <glib.h>

struct directory_listing {
	GPtrArray *others; /* The files that are not named like a module. */
	GHashTable *modules; /* By the module's name: an array of paths. */
	GHashTable *by_name; /* By base name, for every file: an array of paths. */
	GStringChunk *strings;
};

struct directory_listing *directory_listing_create(const char *directory);
void directory_listing_destroy(struct directory_listing *listing);

#endif
