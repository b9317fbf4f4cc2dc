// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "cli/child.h"
#include "cli/recording.h"
#include "account/overrides.h"
#include "report/report.h"
#include "report/prose.h"
#include "subscriber/live_subscriber.h"
#include "top/screen.h"
#include "util/file.h"
#include "util/text.h"

#define DEFAULT_DELAY 2
#define DEFAULT_ROWS 20

/* The longest that batch mode holds back its first interval while it waits for symbols. */
#define MAX_SYMBOL_WAIT_NS 30000000000

static char *delay_text, *iterations_text, *limit_text, *by_text, *format_text, **domain_lists;
static int batch;

static const struct poptOption options[] = {
	{ "delay", 'd', POPT_ARG_STRING, &delay_text, 0,
	  "the length of an interval (" G_STRINGIFY(DEFAULT_DELAY) ")", "SECONDS" },
	{ "iterations", 'n', POPT_ARG_STRING, &iterations_text, 0, "end after this many intervals",
	  "COUNT" },
	{ "domain", 0, POPT_ARG_ARGV, &domain_lists, 0,
	  "begin inside this domain; in batch mode, show only these", "DOMAIN,..." },
	{ "batch", 'b', POPT_ARG_NONE, &batch, 0,
	  "print a report for each interval, as it does into a pipe", NULL },
	{ "by", 0, POPT_ARG_STRING, &by_text, 0,
	  "batch mode, with these keys of \"xenoprof report\"", "KEY,..." },
	{ "limit", 0, POPT_ARG_STRING, &limit_text, 0,
	  "batch mode, with at most this many rows; 0 for all (" G_STRINGIFY(DEFAULT_ROWS) ")",
	  "ROWS" },
	{ "format", 0, POPT_ARG_STRING, &format_text, 0, "batch mode, as text or json", "FORMAT" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, recording_options, 0, "Recording:", NULL },
	SYMBOL_OPTIONS,
	IGNORED_SESSION_OPTIONS,
	LAST_OPTIONS
};

struct top {
	double iterations; /* 0 for no end. */
	uint64_t shown;
	char **domains;
	bool is_done;
	const char *interruption; /* Why top has to subscribe again, or NULL. */

	struct live *live;
	struct symbol_choices *symbols;
	struct request request;
	struct subscriber *subscriber;
	GThread *receiver;
	int signals;
	int stop, stopped; /* Eventfds to the receiver thread, and from it. */

	struct screen *screen; /* NULL in batch mode. */
	struct view view;

	enum format format;
	struct account_options account;
	GHashTable *warned;
};

static bool check_domains(const struct top *top, GError **error)
{
	for (char **spec = top->domains; spec && *spec; spec++) {
		g_autoptr(GPtrArray) found = find_domains(live_session(top->live)->domains, *spec,
							  "on this host", error);

		if (!found)
			return false;
	}
	return true;
}

/* The domains of --domain that exist now. */
static char **present_domains(const struct top *top)
{
	GPtrArray *present = g_ptr_array_new();

	for (char **spec = top->domains; *spec; spec++) {
		g_autoptr(GPtrArray) found =
			find_domains(live_session(top->live)->domains, *spec, "", NULL);

		if (found)
			g_ptr_array_add(present, g_strdup(*spec));
	}
	g_ptr_array_add(present, NULL);
	return (char **)g_ptr_array_free(present, false);
}

/* A blocked write to a pipe must not keep top from handling signals. */
static bool write_out(struct top *top, const char *text, size_t size, GError **error)
{
	struct pollfd fds[] = { { .fd = STDOUT_FILENO, .events = POLLOUT },
				{ .fd = top->signals, .events = POLLIN },
				{ .fd = top->stopped, .events = POLLIN } };

	for (size_t done = 0; done < size && !top->is_done; done += PIPE_BUF) {
		TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
		if (!fds[0].revents)
			top->is_done = true;
		else if (!write_all(STDOUT_FILENO, text + done, MIN(size - done, PIPE_BUF)))
			return (top->is_done = errno == EPIPE) ||
			       fail_file(error, "write", "the output");
	}
	return true;
}

/* Prints each kind of warning once, even if its numbers change. */
static void print_new_warnings(struct top *top, const struct account *account)
{
	g_autoptr(GPtrArray) warnings = top_warnings(account);

	for (size_t i = 0; i < warnings->len; i++) {
		const char *warning = warnings->pdata[i];
		GString *kind = g_string_new(NULL);

		for (const char *c = warning; *c; c++)
			if (!g_ascii_isdigit(*c))
				g_string_append_c(kind, *c);
		if (g_hash_table_add(top->warned, g_string_free(kind, false)))
			print_message("warning: %s", warning);
	}
}

static char *format_interval(const struct top *top, const struct account *account, size_t *size_ret)
{
	g_autofree char *title = top_title(top->live);
	char *text = NULL;
	FILE *out = open_memstream(&text, size_ret);

	if (top->format == FORMAT_JSON) {
		write_json(out, account, NULL);
	} else {
		print_prose(out, top->shown ? "\n%s" : "%s", title);
		write_text(out, account, NULL, false);
	}
	fclose(out);

	/* One object on each line.  JSON strings have no bare newline. */
	for (size_t i = 0; top->format == FORMAT_JSON && i + 1 < *size_ret; i++)
		if (text[i] == '\n')
			text[i] = ' ';
	return text;
}

static bool print_interval(struct top *top, GError **error)
{
	g_auto(Filter) filter = { .domains = top->domains ? present_domains(top) : NULL };
	struct session *session = live_session(top->live);
	struct account_options settings = top->account;
	g_autoptr(Account) account = NULL;
	g_autofree char *text = NULL;
	size_t size;

	settings.filter = &filter;
	settings.symbols = top->symbols;
	if (!by_text) {
		/*
		 * An agent may join at any time, and a consumer of JSON needs the same fields
		 * throughout.
		 */
		bool by_process = top->format == FORMAT_JSON || session_has_processes(session);

		parse_keys(&settings.by, by_process ? KEYS_WITH_PROCESS : DEFAULT_KEYS, false,
			   NULL);
		settings.has_default_keys = true;
	}
	account = account_create(session, &settings, error);
	if (!account)
		return false;
	if (!top->shown && awaits_symbols(account) && live_time_ns(top->live) < MAX_SYMBOL_WAIT_NS)
		return true;

	text = format_interval(top, account, &size);
	top->shown++;
	if (!write_out(top, text, size, error))
		return false;
	print_new_warnings(top, account);
	return true;
}

static void show_interval(struct top *top)
{
	if (top->view.is_paused)
		return;
	if (!top->shown++ && top->domains) {
		g_autoptr(GPtrArray) found =
			find_domains(live_session(top->live)->domains, *top->domains, "", NULL);

		top->view.level = LEVEL_DOMAIN;
		top->view.domid = found ? ((struct domain *)found->pdata[0])->domid : UNKNOWN_ID;
	}
	view_update(&top->view, snapshot_create(top->live, top->symbols));
}

static void follow_keys(struct top *top)
{
	enum action action;

	while (!top->is_done && screen_read(top->screen, &action)) {
		top->is_done = action == ACTION_QUIT;
		view_act(&top->view, action);
	}
	screen_draw(top->screen, &top->view);
}

static bool watch(struct top *top, GError **error)
{
	enum { SIGNALS, STOPPED, RECORDS, KEYS, SCREEN };
	struct pollfd fds[] = {
		[SIGNALS] = { .fd = top->signals, .events = POLLIN },
		[STOPPED] = { .fd = top->stopped, .events = POLLIN },
		[RECORDS] = { .fd = live_fd(top->live), .events = POLLIN },
		[KEYS] = { .fd = top->screen ? STDIN_FILENO : -1, .events = POLLIN },
		[SCREEN] = { .fd = top->screen ? screen_fd(top->screen) : -1, .events = POLLIN },
	};

	for (bool is_first = true;; is_first = false) {
		bool is_new = live_advance(top->live);

		if (is_first && !check_domains(top, error))
			return false;
		if (is_new && top->screen)
			show_interval(top);
		else if (is_new && !print_interval(top, error))
			return false;
		if (top->screen && (is_first || is_new || fds[KEYS].revents || fds[SCREEN].revents))
			follow_keys(top);
		if (top->is_done || (top->iterations && top->shown >= top->iterations))
			return true;

		TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
		if (fds[SIGNALS].revents || fds[STOPPED].revents || fds[KEYS].revents & ~POLLIN)
			return true;
	}
}

/* Runs in its own thread, so that a slow terminal costs no samples.  Returns a GError or NULL. */
static void *receive(void *data)
{
	struct top *top = data;
	GError *error = NULL;

	follow_live(top->subscriber, top->stop, &error);
	if (top->subscriber->source_gave_way)
		top->interruption = "the source stopped working, so the next source takes over";

	if (is_worth_resubscribing(top->subscriber)) {
		top->interruption = "the recorder died, so some seconds are missing; see dmesg";
		g_clear_error(&error);
	}
	eventfd_write(top->stopped, 1);
	return error;
}

static bool read_options(struct top *top, GError **error)
{
	double delay = DEFAULT_DELAY, limit = DEFAULT_ROWS;

	batch |= by_text || limit_text || format_text || !isatty(STDIN_FILENO) ||
		 !isatty(STDOUT_FILENO) || !g_strcmp0(g_getenv("TERM"), "dumb");
	if (!parse_number("--delay", delay_text, 0.5, 60, &delay, error) ||
	    !parse_number("--iterations", iterations_text, 1, 1e9, &top->iterations, error) ||
	    !parse_number("--limit", limit_text, 0, UINT32_MAX, &limit, error) ||
	    !parse_format(format_text, &top->format, error) ||
	    (by_text && !parse_keys(&top->account.by, by_text, false, error)))
		return false;
	if (top->format == FORMAT_CSV)
		return fail_usage(error, "top has no CSV form; choose text or json");

	top->request =
		(struct request){ "top", .flags = REQUEST_IS_LIVE | REQUEST_ENDS_WITH_SOURCE };
	if (!read_request(&top->request, error))
		return false;
	if (top->request.stack_depth)
		return fail_usage(error,
				  "top shows no stacks; take them with \"xenoprof record -g\"");

	top->domains = split_lists(domain_lists);
	if (!batch && top->domains && top->domains[1])
		return fail_usage(
			error,
			"the screen opens one domain; name one, or choose what to sample with --passive");
	top->account.limit = limit;
	top->account.hide_idle = top->format == FORMAT_TEXT && !by_text;
	top->live = live_create(delay * 1e9);
	return true;
}

static bool begin(struct top *top, GError **error)
{
	if (!read_options(top, error) || !(top->symbols = load_symbol_search(error)) ||
	    !apply_symbol_choices(live_session(top->live), top->symbols, error) ||
	    (!batch && !(top->screen = screen_create(wants_colour(), error))) ||
	    !(top->subscriber = subscribe_live(&top->request, top->live, top->signals, error)))
		return false;
	announce_sampling(NULL, top->subscriber->status);
	top->receiver = g_thread_new("receiver", receive, top);
	return true;
}

/* Restores the terminal first, since the recorder may take a moment and messages follow. */
static GError *end(struct top *top)
{
	GError *failure = NULL;

	eventfd_write(top->stop, 1);
	g_clear_pointer(&top->screen, screen_destroy);
	if (top->live)
		live_close(top->live);
	if (top->receiver)
		failure = g_thread_join(top->receiver);

	g_clear_pointer(&top->subscriber, subscriber_destroy);
	g_clear_pointer(&top->live, live_destroy);
	symbol_choices_unref(top->symbols);
	view_deinit(&top->view);
	g_hash_table_unref(top->warned);
	g_strfreev(top->domains);
	close_fd(&top->stop);
	close_fd(&top->stopped);
	return failure;
}

static bool run_top(struct top *top, GError **error)
{
	g_autoptr(GError) failure = NULL;
	bool ok;

	top->stop = eventfd(0, EFD_CLOEXEC);
	top->stopped = eventfd(0, EFD_CLOEXEC);
	top->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	view_init(&top->view);
	ok = begin(top, error) && watch(top, error);
	failure = end(top);
	return ok && (!failure || fail(error, "%s", failure->message));
}

bool command_top(const char **argv, GError **error)
{
	auto_fd int signals = -1;
	struct top top = {};

	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error))
		return false;

	top.signals = signals = catch_signals();
	while (run_top(&top, error)) {
		if (!top.interruption || top.is_done ||
		    (top.iterations && top.shown >= top.iterations))
			return true;
		print_message("warning: %s", top.interruption);
		top = (struct top){ .shown = top.shown, .signals = signals };
	}
	return false;
}
