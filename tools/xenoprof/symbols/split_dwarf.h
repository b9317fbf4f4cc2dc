/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With -gsplit-dwarf, a program keeps only a skeleton of each unit, with its lines and addresses.
 * The rest lies in a .dwo file, or with all other units in a .dwp file, called a package.
 */
#ifndef XENOPROF_SYMBOLS_SPLIT_DWARF_H
#define XENOPROF_SYMBOLS_SPLIT_DWARF_H

#include "symbols/dwarf_view.h"
#include "symbols/finder.h"

/* What all skeletons of one file share. */
struct split_search {
	struct finder *finder;
	const struct symbol_file *file;
	const struct dwarf_view *view;
	GArray *address_bases; /* Where each skeleton's part of .debug_addr begins. */
	size_t *budget;

	const struct symbol_file *package; /* Or NULL. */
	struct debug_sections package_sections;
};

struct split_unit {
	const struct symbol_file *file;
	struct dwarf_view *view; /* The caller destroys it. */
	Dwarf_Die die;
	uint64_t bias; /* Add this to the unit's addresses to get the program's. */
};

/* The .dwo file that @unit names, or NULL if the unit is not a skeleton. */
const char *split_file_name(Dwarf_Die *unit);

/* Each skeleton must be noted before any is opened. */
void note_skeleton(struct split_search *search, Dwarf_Die *skeleton);
bool open_split_unit(struct split_search *search, Dwarf_Die *skeleton, struct split_unit *unit_ret);

void split_search_clear(struct split_search *search);

#endif
