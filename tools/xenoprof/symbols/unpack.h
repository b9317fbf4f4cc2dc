/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compressed files, and the kernel inside a vmlinuz. */
#ifndef XENOPROF_SYMBOLS_UNPACK_H
#define XENOPROF_SYMBOLS_UNPACK_H

#include "util/cursor.h"
#include "util/error.h"

#define MAX_UNPACKED (256 << 20)

bool is_bzimage(GBytes *bytes);
bool is_zboot(GBytes *bytes);
bool is_compressed(GBytes *bytes);

/* The release that a bzImage names in its header, or NULL. */
char *bzimage_release(GBytes *bytes);

GBytes *unpack_bzimage(GBytes *bytes, GError **error);
GBytes *unpack_zboot(GBytes *bytes, GError **error);
GBytes *decompress(GBytes *bytes, GError **error);

/* NULL if @input is damaged, or unpacks to more than @limit. */
GBytes *decompress_up_to(struct cursor input, size_t limit);

#endif
