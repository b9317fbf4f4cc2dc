/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine code in an ELF file, by the addresses that its symbols have. */
#ifndef XENOPROF_ANNOTATE_CODE_H
#define XENOPROF_ANNOTATE_CODE_H

#include "symbols/symbol_file.h"
#include "util/cursor.h"

/* The file must outlive the result. */
struct code *code_open(const struct symbol_file *file);
void code_close(struct code *code);

/* The bytes from @address to the end of its section; empty if there is no code. */
struct cursor code_at(const struct code *code, uint64_t address);

/* A relocation, which a module's loader will fill in. */
struct reference {
	uint64_t place;
	const char *name; /* Of a symbol, or else of a section. */
	uint64_t addend;
	uint64_t base; /* The symbol's offset in the module's code, or NOT_LOADED. */
	bool counts_from_end; /* Of its instruction, for which the addend makes up. */
};

/* Returns the first relocation in the @size bytes at @address, or NULL. */
const struct reference *find_reference(const struct code *code, uint64_t address, size_t size);

#endif
