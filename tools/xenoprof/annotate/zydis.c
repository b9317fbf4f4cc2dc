// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/zydis.h"

#include <Zydis/Zydis.h>

struct zydis {
	ZydisDecoder zydis;
	ZydisFormatter formatter;
};

struct zydis *zydis_create(enum assembly_syntax syntax, bool is_32bit)
{
	static const ZydisFormatterProperty turned_off[] = {
		ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	struct zydis *decoder = g_new0(struct zydis, 1);

	ZydisDecoderInit(&decoder->zydis,
			 is_32bit ? ZYDIS_MACHINE_MODE_LEGACY_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	ZydisFormatterInit(&decoder->formatter, syntax == SYNTAX_INTEL ?
							ZYDIS_FORMATTER_STYLE_INTEL :
							ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < G_N_ELEMENTS(turned_off); i++)
		ZydisFormatterSetProperty(&decoder->formatter, turned_off[i], 0);
	ZydisFormatterSetProperty(&decoder->formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL,
				  true);
	return decoder;
}

/*
 * System instructions that are newer than Zydis, such as WRMSRNS and ERETU, are all in one opcode
 * group and have no operand.  Skipping them whole keeps the decoder in step.
 */
static size_t unknown_size(struct cursor bytes)
{
	size_t prefix =
		cursor_starts_with(bytes, "\xf2", 1) || cursor_starts_with(bytes, "\xf3", 1);

	bytes = cursor_at(bytes, prefix);
	if (cursor_starts_with(bytes, "\x0f\x01", 2) && cursor_uint_at(bytes, 2, 1) >= 0xc0)
		return prefix + 3;
	return 1;
}

/* In AT&T syntax Zydis omits the '*' of indirect calls and jumps, which then read as direct. */
static void mark_indirect(char *text, size_t room)
{
	char *operand = strrchr(text, ' ');

	if (operand && !strchr(text, '*') && strlen(text) + 1 < room) {
		memmove(operand + 2, operand + 1, strlen(operand));
		operand[1] = '*';
	}
}

void zydis_decode(const struct zydis *decoder, struct cursor bytes, uint64_t address,
		  struct decoded *ret)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction found;

	*ret = (struct decoded){ .text = "(bad)" };
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder->zydis, bytes.next, cursor_left(&bytes),
					       &found, operands))) {
		ret->size = unknown_size(bytes);
		return;
	}
	ret->size = found.length;
	ZydisFormatterFormatInstruction(&decoder->formatter, &found, operands,
					found.operand_count_visible, ret->text, sizeof(ret->text),
					address, NULL);

	for (size_t i = 0; i < found.operand_count_visible && !ret->has_target; i++) {
		const ZydisDecodedOperand *operand = &operands[i];

		ret->is_branch =
			operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
		if (ret->is_branch || (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
				       operand->mem.base == ZYDIS_REGISTER_RIP))
			ret->has_target = ZYAN_SUCCESS(
				ZydisCalcAbsoluteAddress(&found, operand, address, &ret->target));
	}
	if (decoder->formatter.style == ZYDIS_FORMATTER_STYLE_ATT && !ret->is_branch &&
	    (found.mnemonic == ZYDIS_MNEMONIC_CALL || found.mnemonic == ZYDIS_MNEMONIC_JMP))
		mark_indirect(ret->text, sizeof(ret->text));
}
