// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "report/report.h"
#include "cli/filter.h"
#include "account/overrides.h"
#include "export/html.h"
#include "export/output.h"
#include "session/binaries.h"
#include "util/text.h"
#include "cli/progress_display.h"

#define DEFAULT_TEXT_ROWS 40
#define DEFAULT_ALPHA 0.01

static char *by_text, *format_text, *threshold_text, *limit_text, *alpha_text, *page_path;
static char *since_texts[NR_SIDES], *until_texts[NR_SIDES];
static int relative, only_significant;

static struct poptOption side_options[] = { { "old-since", 0, POPT_ARG_STRING, &since_texts[OLD], 0,
					      "like --since, for the old side only", "MOMENT" },
					    { "old-until", 0, POPT_ARG_STRING, &until_texts[OLD], 0,
					      "like --until, for the old side only", "MOMENT" },
					    { "new-since", 0, POPT_ARG_STRING, &since_texts[NEW], 0,
					      "like --since, for the new side only", "MOMENT" },
					    { "new-until", 0, POPT_ARG_STRING, &until_texts[NEW], 0,
					      "like --until, for the new side only", "MOMENT" },
					    POPT_TABLEEND };

static const struct poptOption options[] = {
	{ "by", 0, POPT_ARG_STRING, &by_text, 0,
	  "what rows are matched by, as for report (" DEFAULT_KEYS ")", "KEY,..." },
	{ "relative", 0, POPT_ARG_NONE, &relative, 0,
	  "compare shares of the samples that pass the filters, not of all", NULL },
	{ "alpha", 0, POPT_ARG_STRING, &alpha_text, 0,
	  "the accepted chance that any row is falsely marked as significant (" G_STRINGIFY(
		  DEFAULT_ALPHA) ")",
	  "CHANCE" },
	{ "significant", 0, POPT_ARG_NONE, &only_significant, 0,
	  "leave out changes that are within the noise", NULL },
	{ "threshold", 't', POPT_ARG_STRING, &threshold_text, 0, "leave out smaller changes",
	  "POINTS" },
	{ "limit", 'n', POPT_ARG_STRING, &limit_text, 0, "at most this many rows; 0 for all",
	  "ROWS" },
	{ "format", 0, POPT_ARG_STRING, &format_text, 0, "text, json, csv or html", "FORMAT" },
	{ "output", 'o', POPT_ARG_STRING, &page_path, 0,
	  "for html, the file to make; - is standard output", "FILE" },
	FILTER_OPTIONS,
	WINDOW_OPTIONS,
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, side_options, 0, "A window for each side:", NULL },
	SYMBOL_OPTIONS,
	SESSION_OPTIONS,
	LAST_OPTIONS
};

/* Each side has its own finder, since an archive supplies files only for itself. */
typedef struct {
	struct filter filter;
	struct account_options options;
	struct symbol_choices *choices;
	struct session *session;
	struct account *account;
} Input;

static void input_clear(Input *input)
{
	account_destroy(input->account);
	session_destroy(input->session);
	g_clear_pointer(&input->choices, symbol_choices_unref);
	filter_clear(&input->filter);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

static bool is_page(void)
{
	return format_text && !g_ascii_strcasecmp(format_text, "html");
}

/* HTML shows all rows, as JSON does. */
static bool read_format(enum format *format_ret, GError **error)
{
	if (!parse_format(is_page() ? "json" : format_text, format_ret, NULL))
		return fail_usage(error, "no format \"%s\"; choose text, json, csv or html",
				  format_text);
	if (page_path && !is_page())
		return fail_usage(
			error, "-o is only for HTML; give --format html, or redirect the output");
	if (is_page() && (page_path ? !*page_path : isatty(STDOUT_FILENO)))
		return fail_usage(error, "the HTML page needs a name; write -o FILE");
	return true;
}

static bool write_page(const struct diff *diff, GError **error)
{
	g_autoptr(Output) output = NULL;

	if (page_path && strcmp(page_path, "-") &&
	    (!check_output_is_not_session(page_path, error) ||
	     !(output = output_create(page_path, error))))
		return false;
	write_diff_html(output ? output->stream : stdout, diff);
	return !output || output_publish(output, error);
}

static bool read_options(struct diff_options *settings, enum format format, GError **error)
{
	double limit = format == FORMAT_TEXT && !threshold_text && !only_significant ?
			       DEFAULT_TEXT_ROWS :
			       0;
	unsigned int depth;

	if (!parse_keys(&settings->by, by_text ?: DEFAULT_KEYS, false, error) ||
	    !parse_number("--alpha", alpha_text, 1e-12, 0.5, &settings->alpha, error) ||
	    !parse_number("--threshold", threshold_text, 0, 100, &settings->threshold, error) ||
	    !parse_number("--limit", limit_text, 0, UINT32_MAX, &limit, error) ||
	    !read_depth(&depth, error))
		return false;
	if (keys_contain(&settings->by, KEY_EVENT))
		return fail_usage(error,
				  "diff compares one event; take event out of --by, and give -e");
	if (keys_contain(&settings->by, KEY_TIME))
		return fail_usage(
			error,
			"diff compares two windows; take time out of --by, and give --old-since and --old-until");
	settings->limit = limit;
	settings->is_relative = relative;
	settings->only_significant = only_significant;
	return true;
}

/* @operand is NULL for the session that the options name. */
static struct session_name name_of(const char *operand)
{
	struct session_name chosen = session_to_read(), named = { chosen.dir, operand };
	g_autofree char *path = operand ? store_find(named, NULL) : NULL;

	if (operand && !path && g_file_test(operand, G_FILE_TEST_IS_DIR))
		return (struct session_name){ operand, chosen.name };
	return operand ? named : chosen;
}

static bool open_input(Input *input, enum side side, const char *operand, GError **error)
{
	const struct moment_text since = { side == OLD ? "--old-since" : "--new-since",
					   since_texts[side] };
	const struct moment_text until = { side == OLD ? "--old-until" : "--new-until",
					   until_texts[side] };
	struct window window;

	if (!read_filter(&input->filter, error) || !read_window(since, until, &window, error))
		return false;
	if (input->filter.events && input->filter.events[1])
		return fail_usage(error, "diff compares one event; give -e only one");
	input->session = session_open_window(name_of(operand), window, error);
	if (!input->session && is_windowed(window))
		g_prefix_error(error, "%s side: ", side_names[side]);
	return input->session && (input->choices = load_symbol_choices(true, error));
}

static bool check_sides(char *const *operands, GError **error)
{
	return *operands || since_texts[OLD] || until_texts[OLD] ||
	       fail_usage(
		       error,
		       "nothing to compare with; write \"xenoprof diff OLD [NEW]\", or give --old-since and --old-until");
}

static bool has_domain(const Input *input, const char *spec)
{
	g_autoptr(GPtrArray) found = find_domains(input->session->domains, spec, "", NULL);

	return found;
}

/* A domain that only one session has is a change to show, and not an error. */
static void drop_domains_of_other(Input *input, const Input *other)
{
	GArray *kernels = input->choices->kernels, *sysroots = input->choices->sysroots;
	char **kept = input->filter.domains;

	for (char **spec = kept; spec && *spec; spec++) {
		char *name = g_steal_pointer(spec);

		if (!has_domain(input, name) && has_domain(other, name))
			g_free(name);
		else
			*kept++ = name;
	}
	for (size_t i = kernels->len; i--;) {
		const char *spec = g_array_index(kernels, struct file_choice, i).domain;

		if (!has_domain(input, spec) && has_domain(other, spec))
			g_array_remove_index(kernels, i);
	}
	for (size_t i = sysroots->len; i--;) {
		const char *spec = g_array_index(sysroots, struct sysroot_choice, i).domain;

		if (!has_domain(input, spec) && has_domain(other, spec))
			g_array_remove_index(sysroots, i);
	}
}

static bool count_input(Input *input, const Input *other, const struct key_list *by, GError **error)
{
	drop_domains_of_other(input, other);
	input->options = (struct account_options){ .filter = &input->filter,
						   .symbols = input->choices,
						   .with_stacks = is_page(),
						   .details = key_details(by) |
							      (is_page() ? HTML_DETAILS : 0) };
	read_depth(&input->options.depth, NULL);
	finder_set_supplier(input->choices->finder, supply_binary, input->session);
	if (apply_symbol_choices(input->session, input->choices, error) &&
	    (input->account = account_create(input->session, &input->options, error)))
		return true;
	g_prefix_error(error, "%s: ", input->session->path);
	return false;
}

bool command_diff(const char **argv, GError **error)
{
	struct diff_options settings = { .alpha = DEFAULT_ALPHA };
	g_auto(GStrv) operands = NULL;
	g_auto(Input) old = {}, new = {};
	g_autoptr(Diff) diff = NULL;
	enum format format;

	start_progress_display(true);
	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...] [OLD [NEW]]", 0, 2 },
			     &operands, error) ||
	    !read_format(&format, error) || !read_options(&settings, format, error) ||
	    !check_sides(operands, error) || !open_input(&old, OLD, operands[0], error) ||
	    !open_input(&new, NEW, *operands ? operands[1] : NULL, error) ||
	    !count_input(&old, &new, &settings.by, error) ||
	    !count_input(&new, &old, &settings.by, error) ||
	    !(diff = diff_create(old.account, new.account, &settings, error)))
		return false;

	if (is_page()) {
		if (!write_page(diff, error))
			return false;
	} else if (format == FORMAT_JSON) {
		write_diff_json(stdout, diff);
	} else if (format == FORMAT_CSV) {
		write_diff_csv(stdout, diff);
	} else {
		write_diff_text(stdout, diff, wants_colour());
	}

	print_warnings(diff->warnings);
	return true;
}
