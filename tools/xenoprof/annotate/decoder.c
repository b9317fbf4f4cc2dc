// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/decoder.h"

#include <capstone/capstone.h>
#include <inttypes.h>

#include "annotate/zydis.h"

const char *const syntax_names[NR_SYNTAXES] = { "att", "intel" };

struct decoder {
	struct zydis *zydis; /* For x86, or else NULL. */

	const struct disassembler_settings *settings;
	bool is_big_endian;
	csh capstone;
	cs_insn *found; /* NULL if Capstone was built without the architecture. */
};

struct decoder *decoder_create(const struct symbol_file *file, enum assembly_syntax syntax)
{
	const struct disassembler_settings *settings = &file->arch->disassembler;
	struct decoder *decoder = g_new0(struct decoder, 1);

	decoder->settings = settings;
	decoder->is_big_endian = file->is_big_endian && settings->follows_byte_order;
	if (!settings->instruction_size)
		decoder->zydis = zydis_create(syntax, file->is_32bit);
	else if (!cs_open(settings->capstone_arch, settings->capstone_mode, &decoder->capstone))
		decoder->found = cs_malloc(decoder->capstone);
	return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
	if (decoder->found)
		cs_free(decoder->found, 1);
	if (decoder->capstone)
		cs_close(&decoder->capstone);
	g_free(decoder->zydis);
	g_free(decoder);
}

/* Capstone's spelling of a target differs between its releases and architectures. */
static void spell(const cs_insn *found, struct decoded *decoded)
{
	const char *last = strrchr(found->op_str, ' ');
	int kept = last ? last + 1 - found->op_str : 0;

	if (decoded->has_target)
		snprintf(decoded->text, sizeof(decoded->text), "%s %.*s0x%" PRIx64, found->mnemonic,
			 kept, found->op_str, decoded->target);
	else
		snprintf(decoded->text, sizeof(decoded->text), "%s %s", found->mnemonic,
			 found->op_str);
	g_strchomp(decoded->text);
}

static void decode_word(const struct decoder *decoder, uint32_t word, uint64_t address,
			struct decoded *ret)
{
	const uint32_t little = GUINT32_TO_LE(word);
	const uint8_t *code = (const uint8_t *)&little;
	size_t size = sizeof(little);
	uint64_t next = address;
	enum operand_target kind;

	/* An assembler takes this form too, so the listing loses nothing. */
	if (!decoder->found ||
	    !cs_disasm_iter(decoder->capstone, &code, &size, &next, decoder->found)) {
		snprintf(ret->text, sizeof(ret->text), ".inst 0x%08" PRIx32, word);
		return;
	}
	kind = decoder->settings->find_target(word, address, &ret->target);
	ret->has_target = kind != TARGET_NONE;
	ret->is_branch = kind == TARGET_BRANCH;
	spell(decoder->found, ret);
}

void decode_instruction(const struct decoder *decoder, struct cursor bytes, uint64_t address,
			struct decoded *ret)
{
	size_t size = decoder->settings->instruction_size;
	uint32_t word;

	if (decoder->zydis) {
		zydis_decode(decoder->zydis, bytes, address, ret);
		return;
	}
	*ret = (struct decoded){ .size = MIN(size, cursor_left(&bytes)), .text = "(bad)" };
	word = cursor_uint(&bytes, size);
	if (!bytes.failed)
		decode_word(decoder, decoder->is_big_endian ? GUINT32_SWAP_LE_BE(word) : word,
			    address, ret);
}
