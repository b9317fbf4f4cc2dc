// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <sys/select.h>
#include <sys/wait.h>

#include "cli/child.h"
#include "cli/recording.h"
#include "util/file.h"

static int is_for_opcontrol, is_paused;

/* The hidden options are for opcontrol, since no other command can resume a recording. */
static const struct poptOption options[] = {
	{ "opcontrol", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &is_for_opcontrol, 0, NULL,
	  NULL },
	{ "paused", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &is_paused, 0, NULL, NULL },
	RECORDING_OPTIONS,
	LAST_OPTIONS
};

static fd_set list_inherited(int ready)
{
	fd_set inherited;

	FD_ZERO(&inherited);
	for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++)
		if (fd != ready && !fcntl(fd, F_GETFD))
			FD_SET(fd, &inherited);
	return inherited;
}

/* Closes the caller's descriptors: a pipe or a lock that stayed open would block others. */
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

/* Until sampling runs, this process reports its own errors, to the caller's terminal. */
static bool write_in_background(struct recording_options *settings, int ready, GError **error)
{
	const fd_set inherited = list_inherited(ready);
	auto_fd int signals = catch_signals();
	struct recording *recording = recording_start(settings, signals, error);
	bool ok;

	if (!recording)
		return false;
	settings->announce = NULL;
	detach(&inherited);
	write_all(ready, "", 1);
	close(ready);
	ok = subscriber_run(recording->subscriber, signals, error);
	recording_close(recording, *error);
	return ok;
}

static bool wait_until_sampling(pid_t writer, int ready, GError **error)
{
	int status = 0;
	char byte;

	if (TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1)
		return true;
	waitpid(writer, &status, 0);
	if (WIFSIGNALED(status))
		return fail(error, "the recording died as it started: %s; see dmesg",
			    g_strsignal(WTERMSIG(status)));
	_exit(WEXITSTATUS(status) ?: ERROR_FAILED);
}

bool command_start(const char **argv, GError **error)
{
	struct session_name session;
	struct recording_options settings = { .name = name_as_given,
					      .announce = announce_sampling,
					      .context = &session };
	g_autofree char *dir = NULL;
	pid_t writer;
	int ready[2];

	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error) ||
	    !read_request(&settings.request, error))
		return false;

	/*
	 * The background process leaves the working directory, and may begin another session later.
	 */
	session = chosen_session();
	if (!g_path_is_absolute(session.dir)) {
		g_autofree char *here = g_get_current_dir();

		session.dir = dir = g_build_filename(here, session.dir, NULL);
	}
	settings.request.command = is_for_opcontrol ? "opcontrol" : "start";
	settings.request.flags |=
		REQUEST_IS_FILE | REQUEST_IS_BACKGROUND | (is_paused ? REQUEST_BEGINS_PAUSED : 0);
	if (pipe2(ready, O_CLOEXEC) || (writer = fork()) < 0)
		return fail(error, "cannot go into the background: %s; try \"xenoprof record\"",
			    g_strerror(errno));

	close(ready[writer ? 1 : 0]);
	return writer ? wait_until_sampling(writer, ready[0], error) :
			write_in_background(&settings, ready[1], error);
}
