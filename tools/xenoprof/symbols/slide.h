/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far a running kernel lay from the addresses in a file, as KASLR moves it. */
#ifndef XENOPROF_SYMBOLS_SLIDE_H
#define XENOPROF_SYMBOLS_SLIDE_H

#include "symbols/placement.h"

enum file_match {
	MATCH_POSSIBLE, /* Nothing speaks against the file. */
	MATCH_OTHER_BUILD,
	MATCH_NO_ANCHOR, /* The kernel was moved, and the file has no symbol to tell how far. */
};

enum anchor { ANCHOR_NONE, ANCHOR_STEXT, ANCHOR_ETEXT, ANCHOR_SYSCALL, ANCHOR_TEXT };

struct slide {
	uint64_t bytes; /* To add to the file's addresses, modulo 2^64. */
	enum anchor anchor;
	enum file_match match;
};

struct slide measure_slide(const struct symbol_file *file, const struct kernel_facts *facts);

/* How it was measured, or NULL if it was not. */
char *describe_slide(struct slide slide, const struct kernel_facts *facts);

/* A map may hold run-time addresses, which have a slide in them already. */
uint64_t slide_in_map(const struct symbol_file *file);

#endif
