/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinding rules from the call frame information of DWARF. */
#ifndef XENOPROF_UNWIND_CFI_H
#define XENOPROF_UNWIND_CFI_H

#include "symbols/eh_frame.h"
#include "unwind/program_rules.h"

/* The last rule stays in effect past the function's end. */
void add_fde_rules(struct image *program, const struct fde *fde);

#endif
