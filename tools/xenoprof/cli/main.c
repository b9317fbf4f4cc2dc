// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <signal.h>

#include "cli/aliases.h"
#include "cli/cli.h"
#include "util/machine.h"

static bool record_here(const char **argv, GError **error)
{
	if (command_record && running_in() != XEN_GUEST)
		return command_record(argv, error);
	return command_guest_record(argv, error);
}

static const struct command {
	const char *name;
	command_fn *run;
	const char *summary; /* NULL for an internal command. */
	const char *example; /* Example arguments, for --help. */
} commands[] = {
	{ "record", record_here, "profile the host for a while, or while a command runs",
	  "-g --active web --duration 10" },
	{ "start", command_start, "start profiling, in the background", "--passive web,db -F 199" },
	{ "stop", command_stop, "stop, and complete the session", "" },
	{ "dump", command_dump, "write out all samples so far, and go on", "" },
	{ "status", command_status, "show the state of the recording", "--format json" },
	{ "report", command_report, "show where the time went",
	  "--domain web --by process,symbol" },
	{ "annotate", command_annotate, "show a function's samples by instruction and source line",
	  "--xen xen-syms memcpy" },
	{ "diff", command_diff, "show what changed between two sessions",
	  "before after --significant" },
	{ "export", command_export, "write a flame graph page, folded stacks, pprof or perf.data",
	  "--format html -o profile.html" },
	{ "stat", command_stat, "count events for each domain, exactly",
	  "-e cycles,instructions --duration 5" },
	{ "top", command_top, "watch the domains and their hottest symbols, live", "--active web" },
	{ "exits", command_exits, "count why guests enter Xen: VM exits, hypercalls and traps",
	  "--domain web --duration 5" },
	{ "list", command_list, "show the events that this host can count", "cache" },
	{ "doctor", command_doctor, "say what this host can do, and how to fix what it lacks", "" },
	{ "rotate", command_rotate, "record continuously, within limits of size and age",
	  "-g --max-size 4G" },
	{ "serve", command_serve, "offer profiles to pprof, and metrics to Prometheus, over HTTP",
	  "--listen 127.0.0.1:6060 -g" },
	{ "agent", command_agent, "in a guest: take part when dom0 invites it", "" },
	{ "script", command_script, "print a session as JSON Lines", "--session before" },
	{ "import", command_import, "make a session from a perf.data, or from JSON Lines",
	  "--session kvm perf.data" },
	{ "symbols", command_symbols, "list a file's symbols, or name addresses with it",
	  "/boot/vmlinuz ffffffff81000110" },
	{ "archive", command_archive, "put a session and its binaries into one file",
	  "-o bug.xenoprof" },
	{ "recorder", command_recorder, NULL, NULL },
	{ "clean-up", command_clean_up, NULL, NULL },
};

static void print_help(FILE *out)
{
	fputs("Usage: xenoprof COMMAND [OPTION...]\n"
	      "A whole-system profiler for Xen hosts.\n\n",
	      out);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (commands[i].run && commands[i].summary)
			fprintf(out, "  %-8s  %s\n", commands[i].name, commands[i].summary);
	fputs("\nIn dom0:  xenoprof record --duration 10 && xenoprof report\n"
	      "Options:  xenoprof COMMAND --help, or xenoprof --version\n",
	      out);
}

/* The session's options may also come before the command. */
static const char **find_command_word(const char **argv)
{
	for (argv++; *argv && g_str_has_prefix(*argv, "--session"); argv++)
		if (!strchr(*argv, '=') && argv[1])
			argv++;
	return argv;
}

static bool run(const char **argv, GError **error)
{
	const char **word = find_command_word(argv);

	if (!*word) {
		print_help(stderr);
		return fail_usage(error, "no command; choose one of the above");
	}
	if (!strcmp(*word, "--version") || !strcmp(*word, "version"))
		return puts("xenoprof " VERSION), true;
	if (!strcmp(*word, "help") && word[1])
		return run((const char *[]){ argv[0], word[1], "--help", NULL }, error);
	if (!strcmp(*word, "--help") || !strcmp(*word, "-h") || !strcmp(*word, "help"))
		return print_help(stdout), true;

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		g_autofree char *title = g_strconcat("xenoprof ", commands[i].name, NULL);

		if (strcmp(*word, commands[i].name))
			continue;
		if (!commands[i].run)
			return fail(
				error,
				"this build of xenoprof has no \"%s\", which needs more libraries; use the one for dom0",
				*word);
		example_arguments = commands[i].example;
		memmove(argv + 2, argv + 1, (word - argv - 1) * sizeof(*argv));
		argv[1] = title;
		return commands[i].run(argv + 1, error);
	}
	return fail_usage(error, "no command \"%s\"; see \"xenoprof --help\"", *word);
}

int main(int argc, char **argv)
{
	/* A copy, since ps shows the original. */
	g_autofree const char **arguments = g_memdup2(argv, (argc + 1) * sizeof(*argv));
	g_autoptr(GError) error = NULL;

	/* With this, a file that grows too large gives an error that we can explain. */
	signal(SIGXFSZ, SIG_IGN);

	if ((is_alias(*argv) ? run_alias : run)(arguments, &error) &&
	    (fflush(stdout) || ferror(stdout)))
		set_file_error(&error, "write", "the output");
	if (!error)
		return 0;
	print_message("%s", error->message);
	return error->code;
}
