// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/own_agent.h"

#include <sys/eventfd.h>

#include "agent/agent.h"
#include "agent/driver.h"
#include "util/file.h"

struct own_agent {
	struct agent_listener listener;
	GThread *thread;
	int stop_fd, step_fd;
	GMutex lock; /* Protects failure. */
	char *failure;
};

static void keep_failure(struct agent_listener *listener, const char *text)
{
	struct own_agent *agent = (struct own_agent *)listener;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&agent->lock);

	g_free(agent->failure);
	agent->failure = g_strdup(text);
}

char *own_agent_failure(struct own_agent *agent)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&agent->lock);

	return g_strdup(agent->failure);
}

static void *run(void *context)
{
	struct own_agent *agent = context;
	g_autoptr(GError) error = NULL;
	auto_fd int driver = driver_open(&error);

	/*
	 * If another agent is running in this domain, it does the work, so that error is ignored.
	 */
	if (driver >= 0)
		agent_serve(driver, agent->stop_fd, agent->step_fd, &agent->listener, NULL);
	else
		keep_failure(&agent->listener, error->message);
	return NULL;
}

struct own_agent *own_agent_start(void)
{
	struct own_agent *agent = g_new0(struct own_agent, 1);

	agent->listener.tell = keep_failure;
	g_mutex_init(&agent->lock);
	agent->stop_fd = eventfd(0, EFD_CLOEXEC);
	agent->step_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	agent->thread = g_thread_new("agent", run, agent);
	return agent;
}

void own_agent_step(struct own_agent *agent)
{
	eventfd_write(agent->step_fd, 1);
}

void own_agent_stop(struct own_agent *agent)
{
	eventfd_write(agent->stop_fd, 1);
	g_thread_join(agent->thread);
	close(agent->stop_fd);
	close(agent->step_fd);
	g_mutex_clear(&agent->lock);
	g_free(agent->failure);
	g_free(agent);
}
