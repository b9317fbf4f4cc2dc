// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands say on standard error. */
#include "cli/cli.h"
#include "util/text.h"

void print_message(const char *format, ...)
{
	g_autofree char *text = NULL, *safe = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = escape_for_terminal(text);
	fflush(stdout);
	fprintf(stderr, "xenoprof: %s\n", safe);
}

void print_earlier_session(const char *name)
{
	if (name)
		print_message("the earlier session of that name is now --session %s", name);
}

void print_warnings(const GPtrArray *warnings)
{
	for (size_t i = 0; i < warnings->len; i++)
		print_message("warning: %s", (const char *)warnings->pdata[i]);
}
