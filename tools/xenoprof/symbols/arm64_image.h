/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The raw binary that boots Linux or Xen on arm64: a copy of its memory, with no addresses. */
#ifndef XENOPROF_SYMBOLS_ARM64_IMAGE_H
#define XENOPROF_SYMBOLS_ARM64_IMAGE_H

#include "util/cursor.h"
#include "util/error.h"

bool is_arm64_image(GBytes *bytes);

/* Makes a stripped ELF file of it, like the one in an x86 vmlinuz. */
GBytes *elf_of_arm64_image(GBytes *bytes, GError **error);

#endif
