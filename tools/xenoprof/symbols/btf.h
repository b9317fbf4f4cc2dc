/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of a kernel's structures, from the BTF that it carries. */
#ifndef XENOPROF_SYMBOLS_BTF_H
#define XENOPROF_SYMBOLS_BTF_H

#include "util/cursor.h"

struct btf_member_info {
	uint32_t offset; /* In bytes, from the start of the outermost structure. */
	uint32_t size;
};

/* NULL if it is not BTF.  The bytes must outlive the result. */
struct btf *btf_open(struct cursor bytes);
void btf_close(struct btf *btf);
typedef struct btf Btf;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Btf, btf_close)

/*
 * @path is a structure's name and then members, with dots between.  An array
 * stands for its first element.
 */
bool btf_find_member(const struct btf *btf, const char *path, struct btf_member_info *info_ret);

#endif
