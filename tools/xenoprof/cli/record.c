// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/recording.h"

#define MAX_SECONDS 1e9

static char *duration_text;

static const struct poptOption options[] = { { "duration", 'd', POPT_ARG_STRING, &duration_text, 0,
					       "stop after this long", "SECONDS" },
					     RECORDING_OPTIONS,
					     LAST_OPTIONS };

static bool spawn(char *const *command, pid_t *pid_ret, GError **error)
{
	posix_spawnattr_t attributes;
	sigset_t signals;
	int failure;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	failure = posix_spawnp(pid_ret, *command, NULL, &attributes, command, environ);
	posix_spawnattr_destroy(&attributes);

	return !failure ||
	       fail(error, "cannot run %s: %s; check the command", *command, g_strerror(failure));
}

/* The recording is good however the command fared, so its failure is only a warning. */
static void reap(const char *name, pid_t pid)
{
	int status;

	if (!waitpid(pid, &status, WNOHANG))
		print_message("warning: %s is still running, as process %d", name, pid);
	else if (WIFSIGNALED(status))
		print_message("warning: %s ended: %s", name, g_strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		print_message("warning: %s ended with status %d", name, WEXITSTATUS(status));
}

static bool check_command(char *const *command, double seconds, GError **error)
{
	g_autofree char *path = g_find_program_in_path(*command);

	if (seconds)
		return fail_usage(error, "--duration and a command exclude each other; give one");
	return path || fail(error, "cannot run %s: no such program; check the command", *command);
}

bool command_record(const char **argv, GError **error)
{
	const struct syntax syntax = { options, "[OPTION...] [--duration SECONDS | -- COMMAND...]",
				       0, SIZE_MAX };
	g_autoptr(Recording) recording = NULL;
	g_auto(GStrv) command = NULL;
	json_auto_t *status = NULL;
	double seconds = 0;
	pid_t child = 0;

	if (!parse_arguments(argv, syntax, &command, error) ||
	    !parse_number("--duration", duration_text, 0.001, MAX_SECONDS, &seconds, error) ||
	    (*command && !check_command(command, seconds, error)))
		return false;

	recording = recording_start(error);
	if (!recording || (*command && !spawn(command, &child, error)))
		return false;
	if (!child && !seconds)
		print_message("press Ctrl-C to stop");

	if (!recorder_run(recording->recorder, recording->signals, seconds, error))
		return false;
	if (child)
		reap(*command, child);
	status = recorder_status(recording->recorder);
	print_totals(status);
	return true;
}
