// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "cli/oprofile/opcontrol_settings.h"
#include "cli/oprofile/opdaemon.h"
#include "cli/recording.h"
#include "host/host.h"
#include "subscriber/marker.h"
#include "util/machine.h"
#include "util/text.h"

enum action {
	SETUP,
	START,
	START_DAEMON,
	STOP,
	DUMP,
	SHUTDOWN,
	DEINIT,
	RESET,
	SAVE,
	STATUS,
	INIT,
	LIST_EVENTS,
	NR_ACTIONS
};

static int asked[NR_ACTIONS];
static char *save_name;

#define ACTION(action, name, letter, help) \
	[action] = { name, letter, POPT_ARG_NONE, &asked[action], 0, help, NULL }

static const struct poptOption options[] = {
	ACTION(SETUP, "setup", 0, "only remember the settings"),
	ACTION(START, "start", 's', "sample, and first start the daemon if need be"),
	ACTION(START_DAEMON, "start-daemon", 0, "start the daemon, and do not sample yet"),
	ACTION(STOP, "stop", 't', "pause, and write out all samples"),
	ACTION(DUMP, "dump", 'd', "write out all samples so far, and go on"),
	ACTION(SHUTDOWN, "shutdown", 'h', "complete the session, and end the daemon"),
	ACTION(DEINIT, "deinit", 0, "the same as --shutdown"),
	ACTION(RESET, "reset", 0, "delete the current session"),
	[SAVE] = { "save", 0, POPT_ARG_STRING, &save_name, 0, "give the current session this name",
		   "NAME" },
	ACTION(STATUS, "status", 0, "show the daemon's state and the settings"),
	ACTION(INIT, "init", 0, "check that this host can be profiled"),
	ACTION(LIST_EVENTS, "list-events", 'l', "show this host's events"),
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, opcontrol_setting_options, 0, "Settings:", NULL },
	OP_EXAMPLE(
		"opcontrol --start --passive-domains=1; sleep 10; opcontrol --shutdown; opreport -l"),
	LAST_OPTIONS
};

static bool choose_action(struct given given, enum action *action_ret, GError **error)
{
	enum action action = SETUP;

	asked[SAVE] = !!save_name;
	for (enum action other = START; other < NR_ACTIONS; other++) {
		if (asked[other] && action != SETUP)
			return fail_usage(
				error,
				"--%s and --%s are two actions; call opcontrol once for each",
				options[action].longName, options[other].longName);
		action = asked[other] ? other : action;
	}
	*action_ret = action;

	if (action == START || action == START_DAEMON)
		return true;
	if (given.has_daemon_settings)
		return fail_usage(
			error,
			"the domains, their images and --force-symbols are not remembered; give them with --start or --start-daemon");
	if (action != SETUP && (given.has_settings || asked[SETUP]))
		return fail_usage(error, "--%s takes no settings; give them in a call of their own",
				  options[action].longName);
	return action != SETUP || given.has_settings || given.has_session_dir ||
	       fail_usage(error, "no action and no setting; see \"opcontrol --help\"");
}

static void print_setting(const char *title, const char *value)
{
	g_autofree char *safe = escape_for_terminal(value ?: "none");

	printf("%s: %s\n", title, safe);
}

static void print_status(const struct op_daemon *daemon, const struct op_settings *settings)
{
	unsigned int apart = settings->separation;

	if (daemon->pid)
		printf("Daemon %s: pid %d\n", daemon->is_paused ? "paused" : "running",
		       daemon->pid);
	else
		puts("Daemon not running");
	print_setting("Session-dir", op_session_dir(settings));
	for (size_t i = 0; settings->events && settings->events[i]; i++) {
		g_autofree char *title = g_strdup_printf("Event %zu", i);

		print_setting(title, settings->events[i]);
	}
	printf("Separate options:%s%s%s%s%s\n", apart ? "" : " none",
	       apart & SEPARATE_LIB ? " library" : "", apart & SEPARATE_KERNEL ? " kernel" : "",
	       apart & SEPARATE_TID ? " thread" : "", apart & SEPARATE_CPU ? " cpu" : "");
	print_setting("vmlinux file", settings->vmlinux);
	print_setting("Image filter", settings->image_filter);
	printf("Call-graph depth: %" PRIu32 "\n", settings->depth);
	if (settings->buffer_samples)
		printf("CPU buffer size: %" PRIu32 "\n", settings->buffer_samples);

	if (settings->xen)
		print_setting("Xen image", settings->xen);
	if (settings->active)
		print_setting("Active domains", settings->active);
	if (settings->passive)
		print_setting("Passive domains", settings->passive);
	for (char **kernel = settings->kernels; kernel && *kernel; kernel++)
		print_setting("Domain image", *kernel);
}

static bool remember(const struct op_settings *settings, GError **error)
{
	g_autofree char *path = op_settings_path();

	return op_settings_save(settings, path, error);
}

static bool are_equal(const struct op_settings *a, const struct op_settings *b)
{
	g_autofree char *left = op_settings_format(a), *right = op_settings_format(b);

	return !strcmp(left, right);
}

static void warn_of_running_daemon(void)
{
	print_message(
		"warning: the daemon keeps the settings that it has; new ones apply after \"opcontrol --shutdown\"");
}

/* Settings are remembered only if the daemon starts with them. */
static bool start(const struct op_daemon *daemon, const struct op_settings *remembered,
		  bool samples, GError **error)
{
	struct given given = opcontrol_given();
	bool has_changes = given.has_settings || given.has_session_dir;
	g_auto(OpSettings) settings = op_settings_copy(remembered);

	if (!opcontrol_apply_for_daemon(&settings, error))
		return false;
	if (!daemon->pid) {
		if (!op_daemon_start(&settings, !samples, false, error))
			return false;
		puts("Daemon started.");
	} else if ((has_changes || given.has_daemon_settings) &&
		   !are_equal(&settings, &daemon->settings)) {
		warn_of_running_daemon();
	}

	if (daemon->pid && samples && !op_daemon_ask(PACKET_RESUME, error))
		return false;
	if (samples)
		puts("Profiler running.");
	return !has_changes || remember(remembered, error);
}

/* Scripts stop the daemon without checking, so it is no failure if none runs. */
static bool stop(const struct op_daemon *daemon, bool shuts_down, GError **error)
{
	g_autoptr(GError) earlier = NULL;

	if (!daemon->pid) {
		if (!check_not_dead(daemon->status, OP_COMMAND, &earlier))
			print_message("warning: %s", earlier->message);
		if (shuts_down)
			forget_dead_recordings(OP_COMMAND);
		fputs("Daemon not running\n", stderr);
		return true;
	}
	puts("Stopping profiling.");
	if (!shuts_down)
		return op_daemon_ask(PACKET_PAUSE, error) && op_daemon_ask(PACKET_DUMP, error);
	puts("Killing daemon.");
	return op_daemon_ask(PACKET_STOP, error);
}

static char *session_file(const char *dir, const char *name)
{
	return g_strconcat(dir, "/", name, SESSION_SUFFIX, NULL);
}

static bool check_saving(const char *from, const char *to, GError **error)
{
	if (!*save_name || strchr(save_name, '/'))
		return fail_usage(error, "\"%s\" cannot name a session; give a name with no slash",
				  save_name);
	if (access(from, F_OK))
		return fail(error, "there is no %s to save; record one with \"opcontrol --start\"",
			    from);
	if (!access(to, F_OK))
		return fail(error, "the session %s exists already; choose another name", to);
	return errno == ENOENT || fail_file(error, "create", to);
}

/*
 * A session holds its own symbols and processes, so a running daemon is restarted with a new one.
 */
static bool reset_or_save(const struct op_daemon *daemon, const char *dir, GError **error)
{
	g_autofree char *from = session_file(dir, DEFAULT_SESSION_NAME);
	g_autofree char *to = save_name ? session_file(dir, save_name) : NULL;
	const json_t *other = op_other_writer(daemon, from);
	bool is_in_use = op_daemon_writes(daemon, from);
	bool is_done;

	if (to && !check_saving(from, to, error))
		return false;
	if (other)
		return fail(error,
			    "\"xenoprof %s\" (process %lld) is recording into %s; end that first",
			    text_of(other, "command"), number_of(other, "pid"), from);
	if (is_in_use && !op_daemon_ask(PACKET_STOP, error))
		return false;

	is_done = to ? !rename(from, to) : !unlink(from) || errno == ENOENT;
	if (!is_done)
		set_file_error(error, to ? "rename" : "delete", from);
	if (!is_in_use)
		return is_done;

	/* Restart the daemon even if the rename or the deletion failed. */
	if (!op_daemon_start(&daemon->settings, daemon->is_paused, true, is_done ? error : NULL) ||
	    !is_done)
		return false;
	puts("Signalling daemon... done");
	return true;
}

static bool act(enum action action, const struct op_daemon *daemon,
		const struct op_settings *settings, GError **error)
{
	const struct op_settings *in_force = daemon->pid ? &daemon->settings : settings;
	struct xenoprof2_pmu pmu;

	switch (action) {
	case SETUP:
		if (daemon->pid)
			warn_of_running_daemon();
		return remember(settings, error);
	case START:
	case START_DAEMON:
		return start(daemon, settings, action == START, error);
	case RESET:
	case SAVE:
		return reset_or_save(
			daemon,
			op_session_dir(opcontrol_given().has_session_dir ? settings : in_force),
			error);
	case INIT:
		return op_probe_host(&pmu, false, error);
	case LIST_EVENTS:
		return op_list_events(NULL, error);
	default:
		break;
	}

	/* Only root can see whether a daemon runs. */
	if (running_in() == XEN_CONTROL_DOMAIN && !host_check_root(error))
		return false;
	op_note_no_effect(daemon->pid && opcontrol_given().has_session_dir &&
				  strcmp(op_session_dir(settings), op_session_dir(in_force)),
			  "--session-dir", "a host has one daemon, and it records elsewhere");
	if (action == STATUS)
		return print_status(daemon, in_force), true;
	return action == DUMP ? op_daemon_ask(PACKET_DUMP, error) :
				stop(daemon, action != STOP, error);
}

bool command_opcontrol(const char **argv, GError **error)
{
	g_autofree char *path = op_settings_path();
	g_auto(OpSettings) settings = {};
	g_auto(OpDaemon) daemon = {};
	enum action action;

	return parse_arguments(argv, (struct syntax){ options, "[ACTION] [SETTING...]", 0, 0 },
			       NULL, error) &&
	       choose_action(opcontrol_given(), &action, error) &&
	       op_settings_load(&settings, path, error) &&
	       opcontrol_apply_remembered(&settings, action == SETUP, error) &&
	       op_daemon_find(&daemon, error) && act(action, &daemon, &settings, error);
}
