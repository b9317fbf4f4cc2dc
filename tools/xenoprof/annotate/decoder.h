/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as text: through Zydis for x86, and through Capstone for the others. */
#ifndef XENOPROF_ANNOTATE_DECODER_H
#define XENOPROF_ANNOTATE_DECODER_H

#include "symbols/symbol_file.h"

enum assembly_syntax { SYNTAX_ATT, SYNTAX_INTEL, NR_SYNTAXES };

extern const char *const syntax_names[NR_SYNTAXES];

struct decoded {
	size_t size;
	char text[256];
	bool is_branch, has_target; /* A branch's target ends the text. */
	uint64_t target; /* Also set for data that is addressed relative to the instruction. */
};

/* For the code in @file.  Only x86 has a choice of @syntax. */
struct decoder *decoder_create(const struct symbol_file *file, enum assembly_syntax syntax);
void decoder_destroy(struct decoder *decoder);
typedef struct decoder Decoder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_destroy)

/* @bytes must not be empty.  Invalid bytes are decoded as "(bad)" or ".inst". */
void decode_instruction(const struct decoder *decoder, struct cursor bytes, uint64_t address,
			struct decoded *ret);

#endif
