/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The account of one session, with the filter that a specification and the options stand for. */
#ifndef XENOPROF_OPROFILE_SELECTION_H
#define XENOPROF_OPROFILE_SELECTION_H

#include "account/account.h"
#include "oprofile/cpu.h"
#include "oprofile/spec.h"

#define OP_NO_SYMBOLS "(no symbols)"

struct op_options {
	unsigned int separation;
	bool is_diff, with_symbols, with_addresses, with_lines, with_calls;
	bool long_names, without_dependents;
	char **symbols, **excluded_symbols; /* Patterns, or NULL. */

	/*
	 * Set if the account is for a view that knows no OProfile names.  Its filter then also
	 * selects the images and symbols, and its shares are relative to the selection.
	 */
	bool narrows_account;
};

struct op_selection {
	const struct op_options *options;
	const struct op_spec *spec;
	struct op_event events[MAX_EVENTS]; /* Events that are not chosen have no name. */
	struct account *account;

	struct session *session;
	struct filter filter;
	struct account_options account_options;
};

/* It borrows its arguments. */
struct op_selection *op_selection_create(struct session *session,
					 const struct symbol_choices *choices,
					 const struct op_spec *spec,
					 const struct op_options *options, GError **error);
void op_selection_destroy(struct op_selection *selection);
typedef struct op_selection OpSelection;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpSelection, op_selection_destroy)

/* Code under OProfile's names. */
struct op_code {
	struct op_image image; /* For the caller to clear. */
	const char *symbol; /* Not escaped. */
	bool is_chosen; /* By the specification's images, and the options' symbols. */
};

/* For a frame of @mode, in a sample of @origin. */
struct op_code op_code_of(const struct op_selection *selection, struct names *names,
			  const struct origin *origin, enum mode mode, struct location location);

#endif
