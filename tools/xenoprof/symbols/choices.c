// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/choices.h"

#include "util/text.h"

static void clear_choice(void *choice)
{
	g_free(((struct file_choice *)choice)->domain);
}

static void clear_sysroot(void *choice)
{
	g_free(((struct sysroot_choice *)choice)->domain);
	g_free(((struct sysroot_choice *)choice)->directory);
}

struct finder *choose_search_path(char **lists, bool may_download, GError **error)
{
	g_autofree char *joined = lists ? g_strjoinv(":", lists) : g_strdup("");
	g_auto(GStrv) directories = g_strsplit(joined, ":", -1);

	for (char **directory = directories; *directory; directory++)
		if (!g_file_test(*directory, G_FILE_TEST_EXISTS))
			return fail_null(error,
					 "\"%s\" of --symbol-path does not exist; check the path",
					 *directory);
	return finder_create(directories, may_download);
}

struct symbol_choices *symbol_choices_create(struct finder *finder)
{
	struct symbol_choices *choices = g_atomic_rc_box_new0(struct symbol_choices);

	choices->kernels = g_array_new(false, false, sizeof(struct file_choice));
	g_array_set_clear_func(choices->kernels, clear_choice);
	choices->sysroots = g_array_new(false, false, sizeof(struct sysroot_choice));
	g_array_set_clear_func(choices->sysroots, clear_sysroot);
	choices->finder = finder;
	return choices;
}

static void clear_choices(void *data)
{
	struct symbol_choices *choices = data;

	g_array_unref(choices->kernels);
	g_array_unref(choices->sysroots);
	finder_destroy(choices->finder);
}

struct symbol_choices *symbol_choices_ref(struct symbol_choices *choices)
{
	return g_atomic_rc_box_acquire(choices);
}

void symbol_choices_unref(struct symbol_choices *choices)
{
	if (choices)
		g_atomic_rc_box_release_full(choices, clear_choices);
}

static struct symbol_file *load(struct symbol_choices *choices, const char *path, bool for_xen,
				GError **error)
{
	struct symbol_file *file = finder_open(choices->finder, path, error);

	return file && check_file_kind(file, for_xen, choices->force, error) ? file : NULL;
}

/* @argument is DOMAIN=FILE, or DOMAIN=MODULE@ADDRESS. */
static bool choose_kernel(struct symbol_choices *choices, const char *argument, GError **error)
{
	const char *equals = strchr(argument, '=');
	struct file_choice choice = {};
	g_autofree char *path = NULL;
	char *at;

	if (!equals || equals == argument || !equals[1])
		return fail_usage(
			error, "--vmlinux %s lacks a domain or a file; write --vmlinux DOMAIN=FILE",
			argument);

	path = g_strdup(equals + 1);
	at = strrchr(path, '@');
	if (at && !g_file_test(path, G_FILE_TEST_EXISTS) && parse_hex(at + 1, &choice.address))
		*at = '\0';

	choice.file = load(choices, path, false, error);
	if (!choice.file)
		return false;
	if (choice.address && choice.file->kind != FILE_MODULE)
		return fail_usage(error,
				  "%s is not a module, and has its own addresses; leave out the @",
				  path);
	choice.domain = g_strndup(argument, equals - argument);
	g_array_append_val(choices->kernels, choice);
	return true;
}

/* @argument is DOMAIN=DIR. */
static bool choose_sysroot(struct symbol_choices *choices, const char *argument, GError **error)
{
	const char *equals = strchr(argument, '=');
	struct sysroot_choice choice;

	if (!equals || equals == argument || !equals[1])
		return fail_usage(
			error,
			"--sysroot %s lacks a domain or a directory; write --sysroot DOMAIN=DIR",
			argument);
	if (!g_file_test(equals + 1, G_FILE_TEST_IS_DIR))
		return fail(error, "%s of --sysroot is not a directory; check the path",
			    equals + 1);
	choice.domain = g_strndup(argument, equals - argument);
	choice.directory = g_canonicalize_filename(equals + 1, NULL);
	g_array_append_val(choices->sysroots, choice);
	return true;
}

struct symbol_choices *symbol_choices_load(const struct symbol_arguments *arguments,
					   bool may_download, GError **error)
{
	struct finder *finder = choose_search_path(arguments->search_path, may_download, error);
	g_autoptr(SymbolChoices) choices = finder ? symbol_choices_create(finder) : NULL;

	if (!choices)
		return NULL;
	choices->force = arguments->force;
	for (char **argument = arguments->kernels; argument && *argument; argument++)
		if (!choose_kernel(choices, *argument, error))
			return NULL;
	for (char **argument = arguments->sysroots; argument && *argument; argument++)
		if (!choose_sysroot(choices, *argument, error))
			return NULL;
	if (arguments->xen && !(choices->xen = load(choices, arguments->xen, true, error)))
		return NULL;
	return g_steal_pointer(&choices);
}

bool check_chosen_machines(const struct symbol_choices *choices, const char *machine,
			   GError **error)
{
	for (size_t i = 0; i < choices->kernels->len; i++)
		if (!check_file_machine(g_array_index(choices->kernels, struct file_choice, i).file,
					machine, error))
			return false;
	return !choices->xen || check_file_machine(choices->xen, machine, error);
}
