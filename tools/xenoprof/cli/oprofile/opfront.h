/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all of OProfile's commands share. */
#ifndef XENOPROF_CLI_OPROFILE_OPFRONT_H
#define XENOPROF_CLI_OPROFILE_OPFRONT_H

#include "cli/aliases.h"

/* For a popt table, just before LAST_OPTIONS. */
#define OP_EXAMPLE(text)                                                                        \
	{                                                                                       \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)op_no_options, 0, "Example:\n  " text, \
			NULL                                                                    \
	}

extern const struct poptOption op_no_options[];

/*
 * The initial value of an option whose argument is optional, since popt stores NULL for no
 * argument.
 */
extern char op_not_given[];

/* If @is_given, warns that @flag has no effect. */
void op_note_no_effect(bool is_given, const char *flag, const char *reason);

/* What "ophelp" does without arguments.  With a @cpu_type, it needs no Xen host. */
bool op_list_events(const char *cpu_type, GError **error);

#endif
