/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols at report time: the files that the user names, and those that can be found. */
#ifndef XENOPROF_ACCOUNT_OVERRIDES_H
#define XENOPROF_ACCOUNT_OVERRIDES_H

#include "session/reader.h"
#include "symbols/choices.h"

bool apply_symbol_choices(struct session *session, const struct symbol_choices *choices,
			  GError **error);
/* For a remedy: the options that give this session a file. */
const char *file_options(const struct session *session);

#endif
