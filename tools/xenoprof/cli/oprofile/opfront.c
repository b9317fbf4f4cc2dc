// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/oprofile/opfront.h"

const struct poptOption op_no_options[] = { POPT_TABLEEND };

char op_not_given[] = "";

void op_note_no_effect(bool is_given, const char *flag, const char *reason)
{
	if (is_given)
		print_message("warning: %s has no effect: %s", flag, reason);
}
