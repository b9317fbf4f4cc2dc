/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libdw over sections that we have chosen.  Given a whole file, libdw would open any path that the
 * file names, and a guest may have written that file.  So it never sees .gnu_debugaltlink, and must
 * never be asked for the split half of a unit.
 */
#ifndef XENOPROF_SYMBOLS_DWARF_VIEW_H
#define XENOPROF_SYMBOLS_DWARF_VIEW_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/debug_sections.h"

#define DWARF_DAMAGED "it is damaged, or of a form that is unknown here; check it with readelf -w"

struct dwarf_view {
	Dwarf *dwarf;
	struct debug_sections sections;
	Elf *elf;
};

/* It takes references to the sections. */
struct dwarf_view *dwarf_view_create(const struct debug_sections *sections, GError **error);
void dwarf_view_destroy(struct dwarf_view *view);
typedef struct dwarf_view DwarfView;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfView, dwarf_view_destroy)

static inline const char *die_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

#endif
