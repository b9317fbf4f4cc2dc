/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Linux's ORC tables.  Each function gives the image its rules, and returns whether it could. */
#ifndef XENOPROF_UNWIND_ORC_H
#define XENOPROF_UNWIND_ORC_H

#include "symbols/guest_memory.h"
#include "symbols/image.h"
#include "symbols/symbol_file.h"

/* Reads the tables at image->orc. */
bool orc_from_memory(struct image *image, struct guest_memory *memory);

/* From a vmlinux, a vmlinuz or a module.  An address in the file, plus @bias, is the image's. */
bool orc_from_file(struct image *image, const struct symbol_file *file, uint64_t bias);

#endif
