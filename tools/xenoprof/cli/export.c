// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>
#include <unistd.h>

#include "cli/filter.h"
#include "export/folded.h"
#include "export/html.h"
#include "export/perf.h"
#include "export/pprof.h"
#include "util/text.h"
#include "cli/progress_display.h"
#include "util/progress.h"

#define FORMAT_CHOICES "html, folded, pprof or perf"

enum export_format { EXPORT_HTML, EXPORT_FOLDED, EXPORT_PPROF, EXPORT_PERF, NR_EXPORTS };

static const char *const format_names[NR_EXPORTS] = { "html", "folded", "pprof", "perf" };

static char *format_text, *path;
static int with_processes, for_scrapers;

static const struct poptOption options[] = {
	{ "format", 0, POPT_ARG_STRING, &format_text, 0, FORMAT_CHOICES, "FORMAT" },
	{ "output", 'o', POPT_ARG_STRING, &path, 0,
	  "the file to make; - is standard output, where folded stacks go by default", "FILE" },
	{ "processes", 0, POPT_ARG_NONE, &with_processes, 0,
	  "in folded stacks, put the process after the domain", NULL },
	{ "for-scrapers", 0, POPT_ARG_NONE, &for_scrapers, 0,
	  "in pprof, merge the rarest stacks to fit Pyroscope's default limits", NULL },
	FILTER_OPTIONS,
	WINDOW_OPTIONS,
	SYMBOL_OPTIONS,
	SESSION_OPTIONS,
	LAST_OPTIONS
};

static bool is_to_stdout(void)
{
	return !path || !strcmp(path, "-");
}

static bool read_format(enum export_format *format_ret, GError **error)
{
	int format = format_text ? find_name(format_names, NR_EXPORTS, format_text) : -1;
	struct stat status;

	if (!format_text)
		return fail_usage(error, "an export needs a format; give --format " FORMAT_CHOICES);
	if (format < 0)
		return fail_usage(error, "no format \"%s\"; choose " FORMAT_CHOICES, format_text);
	if (path ? !*path : format != EXPORT_FOLDED)
		return fail_usage(error, "this export needs a name; write -o FILE");
	if (format == EXPORT_PERF &&
	    (is_to_stdout() || (!stat(path, &status) && !S_ISREG(status.st_mode))))
		return fail_usage(
			error,
			"perf.data has its symbols in a directory beside it; give -o a regular file");
	if (format == EXPORT_PPROF && is_to_stdout() && isatty(STDOUT_FILENO))
		return fail_usage(error, "pprof's format is not for a terminal; write -o FILE");
	if (for_scrapers && format != EXPORT_PPROF)
		return fail_usage(error, "--for-scrapers is only for pprof; give --format pprof");
	*format_ret = format;
	return true;
}

static unsigned int format_details(enum export_format format)
{
	if (format == EXPORT_PPROF)
		return PPROF_DETAILS;
	if (format == EXPORT_HTML)
		return HTML_DETAILS;
	return with_processes ? DETAIL_PROCESS : 0;
}

/* @output is NULL for standard output. */
static bool write_export(struct output *output, enum export_format format,
			 const struct account *account, GError **error)
{
	STEP(output || stdout_is_file() ? "writing" : NULL, 0);
	g_autofree char *of_session = report_command_again(false),
			*of_window = report_command_again(true);
	FILE *out = output ? output->stream : stdout;

	if (format == EXPORT_PERF)
		return publish_perf(output, account, account->warnings, error);
	if (format == EXPORT_HTML)
		write_html(out, account, (struct page_commands){ of_session, of_window });
	else if (format == EXPORT_PPROF)
		write_pprof(out, account, for_scrapers);
	else
		write_folded(out, account, with_processes);
	return !output || output_publish(output, error);
}

bool command_export(const char **argv, GError **error)
{
	g_auto(Filter) filter = {};
	struct account_options settings = { .filter = &filter };
	g_autoptr(SymbolChoices) choices = NULL;
	g_autoptr(Session) session = NULL;
	g_autoptr(Output) output = NULL;
	g_autoptr(Account) account = NULL;
	enum export_format format;

	start_progress_display(true);
	if (!parse_arguments(
		    argv, (struct syntax){ options, "--format FORMAT -o FILE [OPTION...]", 0, 0 },
		    NULL, error) ||
	    !read_format(&format, error) || !read_filter(&filter, error) ||
	    !read_depth(&settings.depth, error) ||
	    !(session = open_chosen_session(&choices, error)))
		return false;
	if (!is_to_stdout() &&
	    (!check_output_is_not_session(path, error) || !(output = output_create(path, error))))
		return false;

	settings.symbols = choices;
	settings.with_stacks = format != EXPORT_PERF;
	settings.merges_names = format == EXPORT_FOLDED;
	settings.with_timeline = settings.with_waits = format == EXPORT_HTML;
	settings.details = format_details(format);
	if (!(account = account_create(session, &settings, error)) ||
	    !write_export(output, format, account, error))
		return false;

	print_warnings(account->warnings);
	if (account->columns.count > 1 && (format == EXPORT_FOLDED || format == EXPORT_HTML))
		print_message(
			"warning: this format holds one event, here %s; choose another with -e",
			event_name(session, account->columns.events[0]));
	return true;
}
