/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF call frame information, through elfutils. */
#ifndef XENOPROF_UNWIND_CFI_H
#define XENOPROF_UNWIND_CFI_H

#include <libelf.h>

#include "symbols/image.h"

/* Gives a program the rules of its .eh_frame.  Returns whether it has any. */
bool rules_from_cfi(struct image *program, Elf *elf);

#endif
