// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <sys/select.h>
#include <sys/wait.h>

#include "cli/recording.h"
#include "util/file.h"

static const struct poptOption options[] = { RECORDING_OPTIONS, LAST_OPTIONS };

static fd_set list_inherited(int ready)
{
	fd_set inherited;

	FD_ZERO(&inherited);
	for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++)
		if (fd != ready && !fcntl(fd, F_GETFD))
			FD_SET(fd, &inherited);
	return inherited;
}

/* Hold on to nothing of the caller's: a pipe or a lock that stayed open would block others. */
static void detach(const fd_set *inherited)
{
	auto_fd int null = open("/dev/null", O_RDWR);

	for (int fd = 0; fd < FD_SETSIZE; fd++)
		if (FD_ISSET(fd, inherited))
			close(fd);
	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (chdir("/"))
		return;
}

/* Until sampling runs, the collector reports its own errors, to the caller's terminal. */
static bool be_collector(int ready, GError **error)
{
	const fd_set inherited = list_inherited(ready);
	g_autoptr(Recording) recording = recording_start_as(
		&(struct recorder_options){ .session = chosen_session(), .is_in_background = true },
		0, error);

	if (!recording)
		return false;
	detach(&inherited);
	write_all(ready, "", 1);
	close(ready);
	return recorder_run(recording->recorder, recording->signals, 0, error);
}

static bool wait_until_sampling(pid_t collector, int ready, GError **error)
{
	int status = 0;
	char byte;

	if (TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1)
		return true;
	waitpid(collector, &status, 0);
	if (WIFSIGNALED(status))
		return fail(error, "the collector died as it started: %s; see dmesg",
			    g_strsignal(WTERMSIG(status)));
	_exit(WEXITSTATUS(status) ?: ERROR_FAILED);
}

bool command_start(const char **argv, GError **error)
{
	pid_t collector;
	int ready[2];

	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error))
		return false;
	if (pipe2(ready, O_CLOEXEC) || (collector = fork()) < 0)
		return fail(error, "cannot start the collector: %s; try \"xenoprof record\"",
			    g_strerror(errno));

	close(ready[collector ? 1 : 0]);
	return collector ? wait_until_sampling(collector, ready[0], error) :
			   be_collector(ready[1], error);
}
