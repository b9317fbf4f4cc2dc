/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * ELF files that hold only an image's symbols, for perf.  Each has a build-id of its
 * own, made from its content, so that perf never takes a local file in its place.
 */
#ifndef XENOPROF_EXPORT_PERF_SYMBOLS_H
#define XENOPROF_EXPORT_PERF_SYMBOLS_H

#include "account/names.h"

#define PERF_BUILD_ID_SIZE 20

struct perf_file {
	char *path;
	uint8_t build_id[PERF_BUILD_ID_SIZE];
};

struct perf_symbols *perf_symbols_create(const char *directory, struct names *names);

/* Removes the files that were added, unless @kept. */
void perf_symbols_destroy(struct perf_symbols *symbols, bool kept);

/* The address in @image that is offset 0 of its file. */
static inline uint64_t perf_file_origin(const struct image *image)
{
	return image->kind == IMAGE_PROGRAM ? 0 : image->start;
}

/* Writes the file when it is first asked for. */
const struct perf_file *perf_file_of(struct perf_symbols *symbols, const struct image *image,
				     GError **error);

#endif
