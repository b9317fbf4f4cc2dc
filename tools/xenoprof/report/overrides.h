/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbol files that are named at report time take the place of the session's own. */
#ifndef XENOPROF_REPORT_OVERRIDES_H
#define XENOPROF_REPORT_OVERRIDES_H

#include "session/reader.h"
#include "symbols/choices.h"

bool apply_symbol_choices(struct session *session, const struct symbol_choices *choices,
			  GError **error);

#endif
