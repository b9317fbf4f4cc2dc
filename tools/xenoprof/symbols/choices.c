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
	struct symbol_choices *choices = g_new0(struct symbol_choices, 1);

	choices->kernels = g_array_new(false, false, sizeof(struct file_choice));
	g_array_set_clear_func(choices->kernels, clear_choice);
	choices->sysroots = g_array_new(false, false, sizeof(struct sysroot_choice));
	g_array_set_clear_func(choices->sysroots, clear_sysroot);
	choices->finder = finder;
	return choices;
}

void symbol_choices_destroy(struct symbol_choices *choices)
{
	if (!choices)
		return;
	g_array_unref(choices->kernels);
	g_array_unref(choices->sysroots);
	finder_destroy(choices->finder);
	g_free(choices);
}

static struct symbol_file *load(struct symbol_choices *choices, const char *path, bool for_xen,
				GError **error)
{
	struct symbol_file *file = finder_open(choices->finder, path, error);

	return file && check_file_kind(file, for_xen, choices->force, error) ? file : NULL;
}

bool choose_kernel(struct symbol_choices *choices, const char *argument, GError **error)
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
		return fail_usage(
			error, "%s is no module, and has its own addresses; leave out the @", path);
	choice.domain = g_strndup(argument, equals - argument);
	g_array_append_val(choices->kernels, choice);
	return true;
}

bool choose_xen(struct symbol_choices *choices, const char *path, GError **error)
{
	choices->xen = load(choices, path, true, error);
	return choices->xen;
}

bool choose_sysroot(struct symbol_choices *choices, const char *argument, GError **error)
{
	const char *equals = strchr(argument, '=');
	struct sysroot_choice choice;

	if (!equals || equals == argument || !equals[1])
		return fail_usage(
			error,
			"--sysroot %s lacks a domain or a directory; write --sysroot DOMAIN=DIR",
			argument);
	if (!g_file_test(equals + 1, G_FILE_TEST_IS_DIR))
		return fail(error, "%s of --sysroot is no directory; check the path", equals + 1);
	choice.domain = g_strndup(argument, equals - argument);
	choice.directory = g_canonicalize_filename(equals + 1, NULL);
	g_array_append_val(choices->sysroots, choice);
	return true;
}
