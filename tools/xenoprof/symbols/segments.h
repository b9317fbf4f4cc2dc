/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program as its loader sees it.  This needs no section table, which a file may lack. */
#ifndef XENOPROF_SYMBOLS_SEGMENTS_H
#define XENOPROF_SYMBOLS_SEGMENTS_H

#include "symbols/elf_file.h"

#define MAX_SEGMENTS 64
#define MAX_HASH_BYTES (1 << 20)

bool find_segment(Elf *elf, GElf_Word type, GElf_Phdr *segment_ret);

/* The loaded segment whose bytes in the file include @address. */
bool find_loaded_segment(Elf *elf, uint64_t address, GElf_Phdr *segment_ret);

/* Up to @size bytes from @address on, valid as long as @elf is. */
struct cursor loaded_bytes(Elf *elf, uint64_t address, uint64_t size);

/* From the dynamic segment.  An address or a size is 0 if it is not there. */
struct dynamic_tables {
	uint64_t symbols, strings, strings_size, hash, gnu_hash;
	uint64_t soname; /* In the strings. */
};

struct dynamic_tables find_dynamic_tables(Elf *elf);

/* The name by which a library is linked, such as "libc.so.6"; or NULL. */
const char *library_name(Elf *elf);

uint64_t count_exported_symbols(Elf *elf);
void read_exported_functions(struct symbol_list *list, Elf *elf);

struct code_segments {
	GElf_Phdr at[4];
	size_t count;
};

/* @elf may be NULL. */
struct code_segments find_code_segments(Elf *elf);

/* Subtract this from an address in a mapping to get the address in the file. */
uint64_t mapping_bias(const struct code_segments *code, uint64_t start, uint64_t file_offset);

/* From its notes; or NULL. */
char *loaded_build_id(Elf *elf);

#endif
