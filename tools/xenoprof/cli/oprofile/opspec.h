/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How opreport, opannotate and oparchive get from their arguments to sessions. */
#ifndef XENOPROF_CLI_OPROFILE_OPSPEC_H
#define XENOPROF_CLI_OPROFILE_OPSPEC_H

#include "cli/oprofile/opfront.h"
#include "oprofile/spec.h"

extern struct poptOption op_reading_options[];

/* --session-dir, -p, -R and -V, and xenoprof's own options for symbols. */
#define OP_READING_OPTIONS                                                                  \
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, op_reading_options, 0, "Finding files:", NULL }, \
		SYMBOL_OPTIONS, SESSION_OPTIONS

/*
 * Replaces parse_arguments() for @options that have OP_READING_OPTIONS.  The operands become
 * @specs, which the caller clears, also on failure.
 */
bool op_parse_arguments(const char **argv, const struct poptOption *options, bool allows_diff,
			struct op_specs *specs, GError **error);

/* @text is the argument of -D, or NULL. */
bool op_set_demangling(const char *text, GError **error);

typedef bool op_session_visitor(void *context, struct session *session,
				struct symbol_choices *choices, GError **error);

/*
 * Visits each session that @spec chooses and that overlaps the window.  A session and its symbols
 * are open only during its visit.  @usual is read if @spec names no session.
 */
bool op_visit_sessions(struct op_spec *spec, struct session_name usual, op_session_visitor *visit,
		       void *context, GError **error);

/* Sets OProfile's error for a specification that chose no sample, and returns false. */
bool op_fail_no_samples(GError **error);

#endif
