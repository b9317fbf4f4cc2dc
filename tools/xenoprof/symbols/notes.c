// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/notes.h"

#include <elf.h>

#include "util/text.h"

#define MAX_BUILD_ID 64

char *find_build_id(struct cursor notes)
{
	while (cursor_left(&notes)) {
		uint64_t name_size = cursor_uint(&notes, 4);
		uint64_t size = cursor_uint(&notes, 4);
		uint64_t type = cursor_uint(&notes, 4);
		const uint8_t *name = cursor_bytes(&notes, (name_size + 3) & ~3ULL);
		const uint8_t *content = cursor_bytes(&notes, size);

		if (content && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4) && size && size <= MAX_BUILD_ID)
			return format_hex_bytes(content, size);
		cursor_bytes(&notes, -size & 3);
	}
	return NULL;
}
