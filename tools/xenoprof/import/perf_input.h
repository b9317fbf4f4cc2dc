/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Getting at the bytes of a perf.data, which an import reads more than once. */
#ifndef XENOPROF_IMPORT_PERF_INPUT_H
#define XENOPROF_IMPORT_PERF_INPUT_H

#include <stdio.h>

#include "util/error.h"

struct perf_input {
	GPtrArray *parts; /* Of GBytes: the file, and then any further streams of records. */
	int64_t written_ns; /* By the wall clock, when the recording was over at the latest. */
};

void perf_input_clear(struct perf_input *input);
typedef struct perf_input PerfInput;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfInput, perf_input_clear)

/* Takes nothing from @in. */
bool begins_like_perf_data(FILE *in);

/* What is not a regular file is first copied to a nameless file beside @neighbour. */
bool read_perf_stream(struct perf_input *input, FILE *in, const char *neighbour, GError **error);

/* "perf record --threads" and "--kcore" write a directory. */
bool is_perf_directory(const char *path);
bool read_perf_directory(struct perf_input *input, const char *path, GError **error);

#endif
