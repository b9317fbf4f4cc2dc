/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that only its owner can read, and that appears whole or not at all. */
#ifndef XENOPROF_EXPORT_OUTPUT_H
#define XENOPROF_EXPORT_OUTPUT_H

#include <stdio.h>

#include "session/reader.h"

struct output {
	FILE *stream;
	char *path;
	char *temp_path; /* The file's name until it is published; NULL while it has none. */
	bool is_direct; /* A device or a pipe, which is written to and not replaced. */
};

struct output *output_create(const char *path, GError **error);

/* Removes the file, unless it was published. */
void output_destroy(struct output *output);
typedef struct output Output;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_destroy)

bool output_publish(struct output *output, GError **error);

/* A report must never replace a recording. */
bool check_output_is_not_session(const char *path, GError **error);

#endif
