/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of a kernel's structures, from the BTF that it carries. */
#ifndef XENOPROF_SYMBOLS_BTF_H
#define XENOPROF_SYMBOLS_BTF_H

#include "util/cursor.h"

#define MAX_BTF_BYTES (32 << 20)

struct btf_member_info {
	uint32_t offset; /* In bytes, from the start of the outermost structure. */
	uint32_t size;
	uint16_t is_bit, bit; /* For a field of one bit: its place in the byte at the offset. */
};

/* NULL if it is not BTF.  The bytes must outlive the result. */
struct btf *btf_open(struct cursor bytes);
void btf_close(struct btf *btf);
typedef struct btf Btf;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Btf, btf_close)

/*
 * @path is a structure's name and then members, separated by dots.  An array stands for its first
 * element, and the members of an anonymous member are found directly.
 */
bool btf_find_member(const struct btf *btf, const char *path, struct btf_member_info *info_ret);

bool btf_find_constant(const struct btf *btf, const char *enum_name, const char *name,
		       uint32_t *value_ret);

#endif
