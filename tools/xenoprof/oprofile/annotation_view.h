/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opannotate's layouts. */
#ifndef XENOPROF_OPROFILE_ANNOTATION_VIEW_H
#define XENOPROF_OPROFILE_ANNOTATION_VIEW_H

#include "annotate/annotation.h"
#include "oprofile/profile.h"

struct op_listing {
	const struct annotation *annotation;
	const struct op_profile *profile; /* Of the same samples, for the header. */
	const char *command_line;
	char **files, **excluded_files; /* Patterns, or NULL. */
	double threshold; /* Of a source file, in percent. */
	bool with_bytes;
};

/* These fail if the patterns and the threshold leave nothing. */
bool op_write_assembly(FILE *out, const struct op_listing *listing, GError **error);

/* Writes to @out, or if @directory is given, each file to its own path below @directory. */
bool op_write_sources(FILE *out, const char *directory, const struct op_listing *listing,
		      GError **error);

#endif
