/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An ELF file's pointer to another file.  A guest may have written it, so its path is looked up in
 * only a few places, and the file there must prove to be the right one.
 */
#ifndef XENOPROF_SYMBOLS_LINKS_H
#define XENOPROF_SYMBOLS_LINKS_H

#include "symbols/symbol_file.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define MAX_LINK_PATHS 3

struct link {
	const struct symbol_file *from;
	char *paths[MAX_LINK_PATHS +
		    1]; /* NULL-terminated.  Relative paths begin in the directory of from. */
	/* In hex: the other file's build-id, checksum or unit id.  NULL for a .dwp package. */
	char *id;
	bool id_is_build_id;

	bool (*accepts)(const struct link *link, const struct symbol_file *file);
	void *context;
};

void link_clear(struct link *link);
typedef struct link Link;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Link, link_clear)

/* .gnu_debuglink, from a stripped file to its debug file.  Each is false if @from has none. */
bool read_debug_link(struct link *link, const struct symbol_file *from);

/* .gnu_debugaltlink or .debug_sup, to the DWARF that dwz found in several files. */
bool read_shared_link(struct link *link, const struct symbol_file *from);

/* The label that the other file gets as its path, by which an archive recognises it. */
char *link_label(const struct link *link);

/*
 * Looks in the sysroot that link->from came from.  If it came from none, looks below its directory
 * and below the system's debug directory.  Returns a new file, or NULL.
 */
struct symbol_file *open_linked_file(const struct link *link);

#endif
