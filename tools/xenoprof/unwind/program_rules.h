/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The unwinding rules of a program or a library: from its .eh_frame, and from Go's table. */
#ifndef XENOPROF_UNWIND_PROGRAM_RULES_H
#define XENOPROF_UNWIND_PROGRAM_RULES_H

#include <gelf.h>

#include "symbols/image.h"
#include "unwind/rules.h"

/* Returns whether the program has any rules. */
bool read_program_rules(struct image *program, Elf *elf);

#endif
