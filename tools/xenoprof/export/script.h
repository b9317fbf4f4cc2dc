/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A session as JSON Lines, which "import" reads back. */
#ifndef XENOPROF_EXPORT_SCRIPT_H
#define XENOPROF_EXPORT_SCRIPT_H

#include <stdio.h>

#include "session/reader.h"
#include "symbols/choices.h"

void write_script(FILE *out, struct session *session, const struct symbol_choices *choices);

#endif
