// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/child.h"

#include <signal.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_SECONDS 1e9

static char *duration_text;
static sigset_t caught;

struct poptOption duration_options[] = { { "duration", 'd', POPT_ARG_STRING, &duration_text, 0,
					   "stop after this long", "SECONDS" },
					 POPT_TABLEEND };

bool read_duration(char *const *command, double *seconds_ret, GError **error)
{
	g_autofree char *path = *command ? g_find_program_in_path(*command) : NULL;

	*seconds_ret = 0;
	if (!*command)
		return parse_number("--duration", duration_text, 0.001, MAX_SECONDS, seconds_ret,
				    error);
	if (duration_text)
		return fail_usage(error, "--duration and a command exclude each other; give one");
	return path || fail(error, "cannot run %s: no such program; check the command", *command);
}

int catch_signals(void)
{
	struct sigaction only_exits = { .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP }, hangup;
	sigset_t blocked;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	/* Under nohup, SIGHUP stays ignored. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	sigaction(SIGCHLD, &only_exits, NULL);
	signal(SIGPIPE, SIG_IGN);

	blocked = caught;
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* The process that started the recorder has left a SIGCHLD, which must not end the measurement. */
static void catch_exit_of_child(int signal_fd)
{
	sigset_t exits;

	sigemptyset(&exits);
	sigaddset(&exits, SIGCHLD);
	sigtimedwait(&exits, NULL, &(struct timespec){});
	sigaddset(&caught, SIGCHLD);
	signalfd(signal_fd, &caught, 0);
}

bool spawn_child(char *const *command, int signal_fd, pid_t *pid_ret, GError **error)
{
	posix_spawnattr_t attributes;
	sigset_t signals;
	int failure;

	catch_exit_of_child(signal_fd);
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

void reap_child(const char *name, pid_t pid)
{
	int status;

	if (!waitpid(pid, &status, WNOHANG))
		print_message("warning: %s is still running, as process %d", name, pid);
	else if (WIFSIGNALED(status))
		print_message("warning: %s ended: %s", name, g_strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		print_message("warning: %s ended with status %d", name, WEXITSTATUS(status));
}
