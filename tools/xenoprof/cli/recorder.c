// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder's process.  The first command that needs a recorder starts it, with the listening
 * socket as its standard input.
 */
#include "recorder/recorder.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "cli/child.h"
#include "recorder/channel.h"
#include "subscriber/connection.h"
#include "util/process.h"

static bool is_listening(int fd)
{
	int listens = 0;

	getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){ sizeof(listens) });
	return listens;
}

/* The recorder serves later commands too, so it must not keep the first command's limits. */
static void reset_inherited_limits(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	setpriority(PRIO_PROCESS, 0, 0);
	prctl(PR_SET_NAME, OWN_PROCESS_NAME);
}

static void refuse_clients(int listener, const GError *failure)
{
	for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		struct channel channel;

		channel_init(&channel, fd);
		channel_put_failure(&channel, failure);
		channel_send(&channel);
		channel_deinit(&channel);
	}
}

bool command_recorder(G_GNUC_UNUSED const char **argv, GError **error)
{
	g_autofree char *pid = g_strdup_printf("%d\n", getpid());
	struct platform *platform;
	struct recorder *recorder;
	auto_fd int signals = -1;

	if (!is_listening(STDIN_FILENO))
		return fail_usage(
			error,
			"the other commands start the recorder by themselves; try \"xenoprof record\"");
	reset_inherited_limits();
	keep_freed_memory();
	signals = catch_signals();
	g_file_set_contents_full(PID_PATH, pid, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
	if (!(platform = xen_platform_create(error))) {
		refuse_clients(STDIN_FILENO, *error);
		return false;
	}

	recorder = recorder_create(platform);
	while (recorder_step(recorder, STDIN_FILENO, signals))
		continue;

	/* Close the socket first, so that the next command need not wait for the clean-up. */
	close(STDIN_FILENO);
	recorder_destroy(recorder);
	xen_platform_destroy(platform);
	return true;
}

/* For the live patch's guard, once the recorder has been killed. */
bool command_clean_up(G_GNUC_UNUSED const char **argv, G_GNUC_UNUSED GError **error)
{
	clean_up_xen();
	return true;
}
