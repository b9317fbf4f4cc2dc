// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/script.h"

#include "cli/cli.h"
#include "cli/progress_display.h"

static const struct poptOption options[] = { WINDOW_OPTIONS, SYMBOL_OPTIONS, SESSION_OPTIONS,
					     LAST_OPTIONS };

bool command_script(const char **argv, GError **error)
{
	static char buffer[64 << 10]; /* The capacity of a pipe. */
	g_autoptr(SymbolChoices) choices = NULL;
	g_autoptr(Session) session = NULL;

	start_progress_display(stdout_is_file());
	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error) ||
	    !(session = open_chosen_session(&choices, error)))
		return false;

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	write_script(stdout, session, choices);
	if (session->damaged_chunks)
		print_message("warning: the session is damaged: %" PRIu64
			      " of its chunks could not be read",
			      session->damaged_chunks);
	return true;
}
