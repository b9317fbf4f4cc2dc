/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinding rules from the call frame information of DWARF. */
#ifndef XENOPROF_UNWIND_CFI_H
#define XENOPROF_UNWIND_CFI_H

#include "symbols/eh_frame.h"
#include "symbols/image.h"
#include "unwind/rules.h"

/* A large program's rules would use up much of a guest's memory limit. */
#define MAX_PROGRAM_RULES (MAX_RULES / 4)

/* The rule holds from @address up to the next rule's. */
void add_program_rule(struct image *program, uint64_t address, struct unwind_rule rule);

/* The last rule stays in effect past the function's end. */
void add_fde_rules(struct image *program, const struct fde *fde);

#endif
