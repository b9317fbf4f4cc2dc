/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling a program or a library from a kernel, which may have a dynamic section too. */
#ifndef XENOPROF_SYMBOLS_USER_PROGRAM_H
#define XENOPROF_SYMBOLS_USER_PROGRAM_H

#include "symbols/elf_file.h"

/* False for a static program, since a unikernel looks just the same. */
bool is_user_program(Elf *elf);

#endif
