/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a kernel lay of which nothing is known but its samples, as for a guest that perf recorded.
 * KASLR moves an x86 kernel by a multiple of 2 MiB.  Few such slides put all samples inside its
 * code, and only the true one puts them at the starts of instructions.
 */
#ifndef XENOPROF_ACCOUNT_SLIDE_SEARCH_H
#define XENOPROF_ACCOUNT_SLIDE_SEARCH_H

#include "session/reader.h"

/*
 * Sets the domain's text_start, and warns unless the slide is proven.  Returns false, with a
 * warning, if the file's names must not be used.
 */
bool search_for_slide(struct session *session, struct domain *domain,
		      const struct symbol_file *file);

/* Of the first x86-64 instruction.  It is NULL in the build for guests, which has no decoder. */
__attribute__((weak)) size_t x86_instruction_size(struct cursor code);

#endif
