// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/progress_display.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"
#include "util/leftovers.h"
#include "util/progress.h"

#define QUIET_US G_USEC_PER_SEC
#define REDRAW_NS 200000000
#define ERASE "\r\033[K"

static sigset_t signals;
static bool may_draw;

static GMutex lock; /* Protects the line. */
static bool is_drawn;

static void erase(void)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	if (is_drawn)
		write_all(STDERR_FILENO, ERASE, strlen(ERASE));
	is_drawn = false;
}

static void draw(int64_t elapsed_us)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	g_autoptr(GString) line = g_string_new(NULL);
	struct step step = current_step();
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	if (!may_draw || !step.title || (foreground > 0 && foreground != getpgrp()))
		return;
	g_string_printf(line, ERASE "xenoprof: %s", step.title);
	if (step.total)
		g_string_append_printf(line, ", %.0f%%",
				       100.0 * MIN(step.done, step.total) / step.total);
	g_string_append_printf(line, " (%" G_GINT64_FORMAT " s)", elapsed_us / G_USEC_PER_SEC);
	is_drawn = true;
	write_all(STDERR_FILENO, line->str, line->len);
}

static void *display_thread(void *unused)
{
	int64_t began_us = g_get_monotonic_time();
	int number;

	while ((number = sigtimedwait(&signals, NULL, &(struct timespec){ 0, REDRAW_NS })) < 0)
		if (g_get_monotonic_time() - began_us >= QUIET_US)
			draw(g_get_monotonic_time() - began_us);

	leftovers_remove();
	erase();

	/* Die by the signal itself, so that a shell's loop ends too. */
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	raise(number);
	return unused;
}

void start_progress_display(bool with_progress)
{
	static const int wanted[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;

	sigemptyset(&signals);
	for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
		if (!sigaction(wanted[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&signals, wanted[i]);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);

	may_draw = with_progress && isatty(STDERR_FILENO) && g_strcmp0(getenv("TERM"), "dumb");
	progress_follow(erase);
	g_thread_unref(g_thread_new("progress", display_thread, NULL));
}

bool stdout_is_file(void)
{
	struct stat status;

	return !fstat(STDOUT_FILENO, &status) && !isatty(STDOUT_FILENO) &&
	       !S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode);
}
