// SPDX-License-Identifier: GPL-2.0-or-later
/* Lends Zydis to the search for a kernel's slide. */
#include <Zydis/Zydis.h>

#include "account/slide_search.h"

size_t x86_instruction_size(struct cursor code)
{
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code.next, cursor_left(&code),
						      &instruction)))
		return 1;
	return instruction.length;
}
