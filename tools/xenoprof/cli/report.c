// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report.h"

#include "account/findings.h"
#include "cli/filter.h"
#include "cli/progress_display.h"
#include "util/quantity.h"

#define DEFAULT_TEXT_ROWS 40
#define DEFAULT_TEXT_CALLS 6

static char *by_text, *sort_text, *format_text, *threshold_text, *limit_text, *interval_text;
static int reverse, symbol_status, callgraph, waits;

static const struct poptOption options[] = {
	{ "by", 0, POPT_ARG_STRING, &by_text, 0,
	  "a row for each time, domain, serves, service, vcpu, cpu, event, mode, container, process, pid, thread, address_space, image, symbol, address or line (" DEFAULT_KEYS
	  ")",
	  "KEY,..." },
	{ "interval", 0, POPT_ARG_STRING, &interval_text, 0,
	  "the length of a row's time, such as 10s or 5m; without --by, it means --by time",
	  "TIME" },
	{ "callgraph", 'g', POPT_ARG_NONE, &callgraph, 0,
	  "show each function's callers and callees, with self and total time", NULL },
	{ "waits", 0, POPT_ARG_NONE, &waits, 0,
	  "show who waited for a CPU and behind whom, and what vCPUs were blocked on", NULL },
	{ "sort", 0, POPT_ARG_STRING, &sort_text, 0,
	  "by samples, by cpus if the rows are by time, or by keys of --by", "KEY,..." },
	{ "reverse", 'r', POPT_ARG_NONE, &reverse, 0, "sort the other way", NULL },
	{ "threshold", 't', POPT_ARG_STRING, &threshold_text, 0, "leave out rows below this share",
	  "PERCENT" },
	{ "limit", 'n', POPT_ARG_STRING, &limit_text, 0, "at most this many rows; 0 for all",
	  "ROWS" },
	{ "format", 0, POPT_ARG_STRING, &format_text, 0, "text, json or csv", "FORMAT" },
	{ "symbol-status", 0, POPT_ARG_NONE, &symbol_status, 0,
	  "show where each domain's symbols came from", NULL },
	FILTER_OPTIONS,
	WINDOW_OPTIONS,
	SYMBOL_OPTIONS,
	SESSION_OPTIONS,
	LAST_OPTIONS
};

static bool read_order(struct account_options *settings, GError **error)
{
	if (!parse_keys(&settings->order,
			sort_text				      ?:
				keys_contain(&settings->by, KEY_TIME) ? "time" :
									"samples",
			true, error))
		return false;
	for (size_t i = 0; i < settings->order.count; i++) {
		enum key key = settings->order.keys[i];

		if (key == KEY_CPUS && !keys_contain(&settings->by, KEY_TIME))
			return fail_usage(
				error,
				"only rows by time have CPUs to sort by; add time to --by, or sort by samples");
		if (key < NR_KEYS && !keys_contain(&settings->by, key))
			return fail_usage(error, "the rows have no %s to sort by; add it to --by",
					  key_names[key]);
	}
	settings->reverse = reverse;
	return true;
}

static bool read_graph_options(struct account_options *settings, GError **error)
{
	static const enum key too_fine[] = { KEY_ADDRESS, KEY_LINE, KEY_INLINED, KEY_EVENT,
					     KEY_TIME };

	if (interval_text)
		return fail_usage(error,
				  "a call graph covers the whole window; leave out --interval");
	for (size_t i = 0; i < G_N_ELEMENTS(too_fine); i++)
		if (keys_contain(&settings->by, too_fine[i]))
			return fail_usage(
				error,
				"a call graph shows whole functions, for one event and the whole window; take %s out of --by",
				key_names[too_fine[i]]);
	settings->with_stacks = settings->with_callgraph = true;
	settings->sorts_by_total = !sort_text;
	settings->call_limit = settings->limit ? DEFAULT_TEXT_CALLS : 0;
	return true;
}

static bool read_keys(struct account_options *settings, GError **error)
{
	if (!parse_keys(&settings->by, by_text ?: DEFAULT_KEYS, false, error))
		return false;
	if (interval_text && !keys_contain(&settings->by, KEY_TIME))
		return fail_usage(error, "--interval is for rows by time; add time to --by");
	return !interval_text ||
	       parse_duration("--interval", interval_text, &settings->interval, error);
}

static bool read_options(struct account_options *settings, enum format format, GError **error)
{
	bool is_overview = format == FORMAT_TEXT && !by_text;
	double limit = is_overview && !threshold_text && !sort_text ? DEFAULT_TEXT_ROWS : 0;

	if (!read_keys(settings, error) || !read_order(settings, error) ||
	    !read_depth(&settings->depth, error) ||
	    !parse_number("--threshold", threshold_text, 0, 100, &settings->threshold, error) ||
	    !parse_number("--limit", limit_text, 0, UINT32_MAX, &limit, error))
		return false;
	if (symbol_status && format == FORMAT_CSV)
		return fail_usage(error, "--symbol-status has no CSV form; choose text or json");
	if (waits && format != FORMAT_JSON && (by_text || callgraph || symbol_status))
		return fail_usage(
			error,
			"--waits is a view of its own; leave out --by, --interval, -g and --symbol-status");

	settings->with_waits = waits;
	settings->limit = limit;
	settings->hide_idle = is_overview && !settings->filter->modes;
	return !callgraph || read_graph_options(settings, error);
}

bool command_report(const char **argv, GError **error)
{
	g_auto(Filter) filter = {};
	struct account_options settings = { .filter = &filter };
	g_autoptr(SymbolChoices) choices = NULL;
	g_autoptr(Session) session = NULL;
	g_autoptr(Account) account = NULL;
	g_autoptr(GArray) findings = NULL;
	g_autofree char *command = NULL;
	enum format format;

	start_progress_display(true);
	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error))
		return false;
	if (!parse_format(format_text, &format, error))
		return false;
	if (interval_text && !by_text)
		by_text = (char *)key_names[KEY_TIME];

	if (!read_filter(&filter, error) || !read_options(&settings, format, error) ||
	    !(session = open_chosen_session(&choices, error)))
		return false;
	if (format == FORMAT_TEXT && !by_text && session_has_processes(session))
		parse_keys(&settings.by, KEYS_WITH_PROCESS, false, NULL);
	settings.splits_unnamed = format == FORMAT_TEXT && !by_text && !settings.with_callgraph;
	settings.symbols = choices;
	account = account_create(session, &settings, error);
	if (!account)
		return false;

	findings = list_findings(account, command = report_command_again(true));
	if (format == FORMAT_JSON)
		write_json(stdout, account, findings);
	else if (format == FORMAT_CSV)
		write_csv(stdout, account);
	else if (symbol_status)
		write_symbol_status(stdout, account, wants_colour());
	else
		write_text(stdout, account, findings, wants_colour());

	print_warnings(account->warnings);
	return true;
}
