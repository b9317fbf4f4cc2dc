// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/own_agent.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/agent.h"

struct own_agent {
	GThread *thread;
	int stop_fd;
};

/* It fails at once if an agent is running here already, and then that one serves. */
static void *run(void *agent)
{
	agent_run(((struct own_agent *)agent)->stop_fd, NULL, NULL);
	return NULL;
}

struct own_agent *own_agent_start(void)
{
	struct own_agent *agent = g_new(struct own_agent, 1);

	agent->stop_fd = eventfd(0, EFD_CLOEXEC);
	agent->thread = g_thread_new("agent", run, agent);
	return agent;
}

void own_agent_stop(struct own_agent *agent)
{
	eventfd_write(agent->stop_fd, 1);
	g_thread_join(agent->thread);
	close(agent->stop_fd);
	g_free(agent);
}
