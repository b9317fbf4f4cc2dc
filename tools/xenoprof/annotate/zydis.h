/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * x86 instructions as text.  Capstone 4 cannot serve here: it lacks much of AVX-512, which glibc's
 * string functions use, and on x86 one unknown instruction puts those after it out of step.
 */
#ifndef XENOPROF_ANNOTATE_ZYDIS_H
#define XENOPROF_ANNOTATE_ZYDIS_H

#include "annotate/decoder.h"

/* Free the result with g_free(). */
struct zydis *zydis_create(enum assembly_syntax syntax, bool is_32bit);

void zydis_decode(const struct zydis *decoder, struct cursor bytes, uint64_t address,
		  struct decoded *ret);

#endif
