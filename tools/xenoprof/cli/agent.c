// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/agent.h"

#include <sys/resource.h>

#include "cli/child.h"
#include "util/file.h"
#include "util/machine.h"

/* The agent has little to do, but must do it before short processes and their files are gone. */
#define NICENESS (-10)

static const struct poptOption options[] = { IGNORED_SESSION_OPTIONS, LAST_OPTIONS };

static void print_agent_message(G_GNUC_UNUSED struct agent_listener *listener, const char *text)
{
	print_message("%s", text);
}

bool command_agent(const char **argv, GError **error)
{
	auto_fd int signals = -1;

	if (!parse_arguments(argv, (struct syntax){ options, "", 0, 0 }, NULL, error))
		return false;
	if (running_in() == NO_XEN)
		return fail(error, "this machine is not running on Xen; run the agent in a guest");
	setpriority(PRIO_PROCESS, 0, NICENESS);
	signals = catch_signals();
	return agent_run(signals, &(struct agent_listener){ print_agent_message }, error);
}
