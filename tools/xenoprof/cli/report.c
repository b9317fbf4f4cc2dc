// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report.h"

#include "cli/cli.h"
#include "util/text.h"

#define DEFAULT_KEYS "domain,mode,image,symbol"
#define KEYS_WITH_PROCESS "domain,mode,process,image,symbol"
#define DEFAULT_TEXT_ROWS 40

static char *by_text, *sort_text, *format_text, *threshold_text, *limit_text;
static char **domain_lists, **mode_lists, **event_lists, **process_lists, **pid_lists;
static int reverse, symbol_status;

static const struct poptOption options[] = {
	{ "by", 0, POPT_ARG_STRING, &by_text, 0,
	  "a row for each domain, vcpu, cpu, event, mode, process, pid, image, symbol, address or line (" DEFAULT_KEYS
	  ")",
	  "KEY,..." },
	{ "domain", 0, POPT_ARG_ARGV, &domain_lists, 0,
	  "only these domains, each a name, an id or a UUID", "DOMAIN,..." },
	{ "mode", 0, POPT_ARG_ARGV, &mode_lists, 0, "only xen, kernel, user or idle", "MODE,..." },
	{ "process", 0, POPT_ARG_ARGV, &process_lists, 0, "only processes of these names",
	  "NAME,..." },
	{ "pid", 0, POPT_ARG_ARGV, &pid_lists, 0, "only these processes", "PID,..." },
	{ "event", 'e', POPT_ARG_ARGV, &event_lists, 0, "only these events, ranked by the first",
	  "EVENT,..." },
	{ "sort", 0, POPT_ARG_STRING, &sort_text, 0, "by samples, or by keys of --by", "KEY,..." },
	{ "reverse", 'r', POPT_ARG_NONE, &reverse, 0, "sort the other way", NULL },
	{ "threshold", 't', POPT_ARG_STRING, &threshold_text, 0, "leave out rows below this share",
	  "PERCENT" },
	{ "limit", 'n', POPT_ARG_STRING, &limit_text, 0, "at most this many rows; 0 for all",
	  "ROWS" },
	{ "format", 0, POPT_ARG_STRING, &format_text, 0, "text, json or csv", "FORMAT" },
	{ "symbol-status", 0, POPT_ARG_NONE, &symbol_status, 0,
	  "show where each domain's symbols came from", NULL },
	SYMBOL_OPTIONS,
	SESSION_OPTIONS,
	LAST_OPTIONS
};

static bool read_modes(struct report_options *settings, GError **error)
{
	g_auto(GStrv) words = split_lists(mode_lists);

	for (char **word = words; word && *word; word++) {
		int mode = find_name(mode_names, NR_MODES, *word);

		if (mode < 0)
			return fail_usage(error, "no mode \"%s\"; choose xen, kernel, user or idle",
					  *word);
		settings->modes |= 1 << mode;
	}
	return true;
}

static bool read_pids(GArray *pids, GError **error)
{
	g_auto(GStrv) words = split_lists(pid_lists);

	for (char **word = words; word && *word; word++) {
		double pid;

		if (!parse_number("--pid", *word, 0, INT32_MAX, &pid, error))
			return false;
		g_array_append_vals(pids, &(uint32_t){ pid }, 1);
	}
	return true;
}

static bool read_order(struct report_options *settings, GError **error)
{
	if (!parse_keys(&settings->order, sort_text ?: "samples", true, error))
		return false;
	for (size_t i = 0; i < settings->order.count; i++) {
		enum key key = settings->order.keys[i];

		if (key != KEY_SAMPLES && !has_key(&settings->by, key))
			return fail_usage(error, "the rows have no %s to sort by; add it to --by",
					  key_names[key]);
	}
	settings->reverse = reverse;
	return true;
}

static bool read_options(struct report_options *settings, enum format format, GError **error)
{
	bool is_overview = format == FORMAT_TEXT && !by_text;
	double limit = is_overview && !threshold_text && !sort_text ? DEFAULT_TEXT_ROWS : 0;

	if (!parse_keys(&settings->by, by_text ?: DEFAULT_KEYS, false, error) ||
	    !read_order(settings, error) || !read_modes(settings, error) ||
	    !parse_number("--threshold", threshold_text, 0, 100, &settings->threshold, error) ||
	    !parse_number("--limit", limit_text, 0, UINT32_MAX, &limit, error))
		return false;
	if (symbol_status && format == FORMAT_CSV)
		return fail_usage(error, "--symbol-status has no CSV form; choose text or json");

	settings->limit = limit;
	settings->hide_idle = is_overview && !settings->modes;
	return true;
}

bool command_report(const char **argv, GError **error)
{
	struct report_options settings = {};
	g_autoptr(SymbolChoices) choices = NULL;
	g_autoptr(Session) session = NULL;
	g_autoptr(Report) report = NULL;
	g_auto(GStrv) domains = NULL, events = NULL, processes = NULL;
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint32_t));
	enum format format;

	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error))
		return false;
	if (!parse_format(format_text, &format, error))
		return false;

	settings.events = events = split_lists(event_lists);
	settings.domains = domains = split_lists(domain_lists);
	settings.processes = processes = split_lists(process_lists);
	settings.pids = pid_lists ? pids : NULL;
	if (!read_options(&settings, format, error) || !read_pids(pids, error) ||
	    !(session = open_chosen_session(&choices, error)))
		return false;
	if (format == FORMAT_TEXT && !by_text && session_has_processes(session))
		parse_keys(&settings.by, KEYS_WITH_PROCESS, false, NULL);
	settings.symbols = choices;
	report = report_create(session, &settings, error);
	if (!report)
		return false;

	if (format == FORMAT_JSON)
		write_json(stdout, report);
	else if (format == FORMAT_CSV)
		write_csv(stdout, report);
	else if (symbol_status)
		write_symbol_status(stdout, report, wants_colour());
	else
		write_text(stdout, report, wants_colour());

	for (size_t i = 0; i < report->warnings->len; i++)
		print_message("warning: %s", (const char *)report->warnings->pdata[i]);
	return true;
}
