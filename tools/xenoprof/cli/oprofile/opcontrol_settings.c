// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/oprofile/opcontrol_settings.h"

#include "events/spec.h"
#include "symbols/choices.h"

static char **events, **kernels, **active_lists, **passive_lists, **image_lists;
static char *session_dir, *separate, *depth, *image_filter, *xen, *cpu_buffer_size;
static char *kernel_range, *xen_range, *buffer_size, *watershed, *note_table_size,
	*verbose = op_not_given;
static int no_vmlinux, force_symbols;

#define HIDDEN(name, type, place)                                             \
	{                                                                     \
		name, 0, type | POPT_ARGFLAG_DOC_HIDDEN, place, 0, NULL, NULL \
	}

struct poptOption opcontrol_setting_options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, &session_dir, 0,
	  "where sessions are kept (" DEFAULT_SESSION_DIR ")", "DIR" },
	{ "event", 'e', POPT_ARG_ARGV, &events, 0,
	  "NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], or default; can be repeated", "EVENT" },
	{ "callgraph", 'c', POPT_ARG_STRING, &depth, 0,
	  "record this many frames of each stack; 0 for none", "DEPTH" },
	{ "separate", 'p', POPT_ARG_STRING, &separate, 0,
	  "have opreport tell apart none, lib, kernel, thread, cpu or all", "WHAT,..." },
	{ "image", 'i', POPT_ARG_STRING, &image_filter, 0,
	  "have opreport show only these images, or all", "NAME,..." },
	{ "vmlinux", 0, POPT_ARG_ARGV, &kernels, 0,
	  "dom0's kernel, or that domain's; can be repeated", "[DOMAIN=]FILE" },
	{ "no-vmlinux", 0, POPT_ARG_NONE, &no_vmlinux, 0,
	  "forget the --vmlinux files, and find the symbols automatically", NULL },
	{ "xen", 0, POPT_ARG_STRING, &xen, 0, "xen-syms, or none", "FILE" },
	{ "cpu-buffer-size", 0, POPT_ARG_STRING, &cpu_buffer_size, 0,
	  "the size of each vCPU's ring; 0 for a second's worth", "SAMPLES" },
	{ "active-domains", 0, POPT_ARG_ARGV, &active_lists, 0,
	  "with a start: these guests report their processes", "DOMAIN,..." },
	{ "passive-domains", 0, POPT_ARG_ARGV, &passive_lists, 0,
	  "with a start: these guests are profiled from outside", "DOMAIN,..." },
	{ "passive-images", 0, POPT_ARG_ARGV, &image_lists, 0,
	  "with a start: the passive domains' kernels, in the same order", "FILE,..." },
	{ "force-symbols", 0, POPT_ARG_NONE, &force_symbols, 0,
	  "with a start: use files even if they are of another build", NULL },
	HIDDEN("domains", POPT_ARG_ARGV, &passive_lists),
	HIDDEN("domain-images", POPT_ARG_ARGV, &image_lists),
	HIDDEN("domains-images", POPT_ARG_ARGV, &image_lists),
	HIDDEN("kernel-range", POPT_ARG_STRING, &kernel_range),
	HIDDEN("xen-range", POPT_ARG_STRING, &xen_range),
	HIDDEN("buffer-size", POPT_ARG_STRING, &buffer_size),
	HIDDEN("buffer-watershed", POPT_ARG_STRING, &watershed),
	HIDDEN("note-table-size", POPT_ARG_STRING, &note_table_size),
	{ "verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL | POPT_ARGFLAG_DOC_HIDDEN,
	  &verbose, 0, NULL, NULL },
	POPT_TABLEEND
};

struct given opcontrol_given(void)
{
	return (struct given){
		.has_settings = events || depth || separate || image_filter || kernels ||
				no_vmlinux || xen || cpu_buffer_size || kernel_range || xen_range ||
				buffer_size || watershed || note_table_size ||
				verbose != op_not_given,
		.has_daemon_settings =
			active_lists || passive_lists || image_lists || force_symbols,
		.has_session_dir = session_dir,
	};
}

static void note_what_has_no_effect(void)
{
	op_note_no_effect(kernel_range, "--kernel-range", "the kernel's address is measured");
	op_note_no_effect(xen_range, "--xen-range", "Xen's address is measured");
	op_note_no_effect(buffer_size, "--buffer-size",
			  "the only buffers are those of --cpu-buffer-size");
	op_note_no_effect(watershed, "--buffer-watershed",
			  "a ring is emptied when it is half full");
	op_note_no_effect(note_table_size, "--note-table-size", "there is no such table");
	op_note_no_effect(verbose != op_not_given, "--verbose",
			  "the daemon keeps no log, but \"xenoprof status\" shows its state");
}

/* Each value must fit on one line of the settings file. */
static bool check_text(const char *option, const char *text, GError **error)
{
	return (*text && !strpbrk(text, "\r\n")) ||
	       fail_usage(error, "%s has an empty value, or one with a line break; check it",
			  option);
}

static void replace(char **place, char *text)
{
	g_free(*place);
	*place = text;
}

static bool read_count(const char *option, const char *text, uint32_t max, uint32_t *count,
		       GError **error)
{
	double number = *count;

	if (!parse_number(option, text, 0, max, &number, error))
		return false;
	*count = number;
	return true;
}

/* The absolute path, or NULL. */
static char *read_file_name(const char *option, const char *path, bool opens, GError **error)
{
	g_autoptr(SymbolFile) file = NULL;

	if (!check_text(option, path, error))
		return NULL;
	if (access(path, R_OK))
		return set_file_error(error, "read", path), NULL;
	if (opens && (!(file = symbol_file_open(path, error)) ||
		      !check_file_kind(file, !strcmp(option, "--xen"), force_symbols, error)))
		return NULL;
	return g_canonicalize_filename(path, NULL);
}

static bool read_kernel(struct op_settings *settings, const char *text, bool opens, GError **error)
{
	const char *equals = g_file_test(text, G_FILE_TEST_EXISTS) ? NULL : strchr(text, '=');
	g_autofree char *domain = equals ? g_strndup(text, equals - text) : NULL, *path = NULL;

	if ((domain && !check_text("--vmlinux", domain, error)) ||
	    !(path = read_file_name("--vmlinux", equals ? equals + 1 : text, opens, error)))
		return false;
	if (domain && strcmp(domain, "0"))
		op_settings_set_kernel(settings, domain, path);
	else
		replace(&settings->vmlinux, g_steal_pointer(&path));
	return true;
}

static bool read_files(struct op_settings *settings, bool opens, GError **error)
{
	if (no_vmlinux) {
		replace(&settings->vmlinux, NULL);
		g_clear_pointer(&settings->kernels, g_strfreev);
	}
	for (char **text = kernels; text && *text; text++)
		if (!read_kernel(settings, *text, opens, error))
			return false;
	if (!xen)
		return true;
	replace(&settings->xen, NULL);
	return !strcmp(xen, "none") || (settings->xen = read_file_name("--xen", xen, opens, error));
}

static bool read_events(struct op_settings *settings, GError **error)
{
	/* Whether this host can count the events is checked when the daemon starts. */
	const struct xenoprof2_pmu any = { .driver = XENOPROF2_DRIVER_INTEL,
					   .state = XENOPROF2_PMU_ABSENT };
	g_autoptr(GArray) parsed = NULL;

	g_clear_pointer(&settings->events, g_strfreev);
	if (!g_ascii_strcasecmp(events[0], "default") && !events[1])
		return true;
	for (char **event = events; *event; event++)
		if (!check_text("--event", *event, error))
			return false;
	settings->events = g_strdupv(events);
	parsed = parse_events(events, &any, error);
	return parsed;
}

static bool read_image_filter(struct op_settings *settings, GError **error)
{
	g_auto(GStrv) names = g_strsplit(image_filter, ",", -1);

	if (!check_text("--image", image_filter, error))
		return false;
	for (char **name = names; *name; name++) {
		if (!check_text("--image", *name, error))
			return false;
		if (strchr(*name, '/') && **name != '*')
			replace(name, g_canonicalize_filename(*name, NULL));
	}
	replace(&settings->image_filter,
		g_ascii_strcasecmp(image_filter, "all") ? g_strjoinv(",", names) : NULL);
	return true;
}

bool opcontrol_apply_remembered(struct op_settings *settings, bool opens_files, GError **error)
{
	if ((session_dir && !check_text("--session-dir", session_dir, error)) ||
	    (events && !read_events(settings, error)) ||
	    (separate && !op_parse_separation(separate, &settings->separation, error)) ||
	    (image_filter && !read_image_filter(settings, error)) ||
	    !read_count("--callgraph", depth, MAX_STACK_DEPTH, &settings->depth, error) ||
	    !read_count("--cpu-buffer-size", cpu_buffer_size, UINT32_MAX, &settings->buffer_samples,
			error) ||
	    !read_files(settings, opens_files, error))
		return false;
	if (session_dir)
		replace(&settings->session_dir, g_canonicalize_filename(session_dir, NULL));
	note_what_has_no_effect();
	return true;
}

static bool read_domains(const char *option, char **names, char **list, GError **error)
{
	for (char **name = names; name && *name; name++)
		if (!check_text(option, *name, error))
			return false;
	replace(list, names ? g_strjoinv(",", names) : NULL);
	return true;
}

bool opcontrol_apply_for_daemon(struct op_settings *settings, GError **error)
{
	g_auto(GStrv) active = split_lists(active_lists), passive = split_lists(passive_lists);
	g_auto(GStrv) images = split_lists(image_lists);
	unsigned int count = passive ? g_strv_length(passive) : 0;

	if (!read_domains("--active-domains", active, &settings->active, error) ||
	    !read_domains("--passive-domains", passive, &settings->passive, error))
		return false;
	if (images && g_strv_length(images) != count)
		return fail_usage(
			error,
			"--passive-images has %u and --passive-domains %u; give a file for each domain, or use --vmlinux DOMAIN=FILE",
			g_strv_length(images), count);
	for (size_t i = 0; images && i < count; i++) {
		g_autofree char *path = read_file_name("--passive-images", images[i], false, error);

		if (!path)
			return false;
		op_settings_set_kernel(settings, passive[i], path);
	}
	settings->force_symbols = force_symbols;
	return true;
}
