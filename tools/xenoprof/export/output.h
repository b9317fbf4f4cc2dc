/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that only its owner can read, and that appears whole or not at all. */
#ifndef XENOPROF_EXPORT_OUTPUT_H
#define XENOPROF_EXPORT_OUTPUT_H

#include <stdio.h>

#include "session/reader.h"

struct output {
	FILE *stream;
	char *path;
	char *draft; /* Its name until it is published, if it has one. */
	bool is_direct; /* A device or a pipe, which is written to and not replaced. */
};

struct output *output_create(const char *path, GError **error);

/* Unless it was published, nothing is left of it. */
void output_destroy(struct output *output);
typedef struct output Output;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_destroy)

bool output_publish(struct output *output, GError **error);

/* Fails if @path is one of the session's own files. */
bool output_spares_session(const char *path, const struct session *session, GError **error);

#endif
