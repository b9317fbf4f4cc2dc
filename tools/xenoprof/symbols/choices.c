// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/choices.h"

static void destroy_file(void *file)
{
	symbol_file_destroy(file);
}

static void clear_choice(void *choice)
{
	g_free(((struct file_choice *)choice)->domain);
}

struct symbol_choices *symbol_choices_create(void)
{
	struct symbol_choices *choices = g_new0(struct symbol_choices, 1);

	choices->kernels = g_array_new(false, false, sizeof(struct file_choice));
	g_array_set_clear_func(choices->kernels, clear_choice);
	choices->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_file);
	return choices;
}

void symbol_choices_destroy(struct symbol_choices *choices)
{
	if (!choices)
		return;
	g_array_unref(choices->kernels);
	g_hash_table_unref(choices->files);
	g_free(choices);
}

static struct symbol_file *load(struct symbol_choices *choices, const char *path, bool for_xen,
				GError **error)
{
	struct symbol_file *file = g_hash_table_lookup(choices->files, path);

	if (!file) {
		file = symbol_file_open(path, error);
		if (!file)
			return NULL;
		g_hash_table_insert(choices->files, g_strdup(path), file);
	}
	return check_file_kind(file, for_xen, error) ? file : NULL;
}

bool choose_kernel(struct symbol_choices *choices, const char *argument, GError **error)
{
	const char *equals = strchr(argument, '=');
	struct file_choice choice;

	if (!equals || equals == argument || !equals[1])
		return fail_usage(
			error, "--vmlinux %s lacks a domain or a file; write --vmlinux DOMAIN=FILE",
			argument);

	choice.file = load(choices, equals + 1, false, error);
	if (!choice.file)
		return false;
	choice.domain = g_strndup(argument, equals - argument);
	g_array_append_val(choices->kernels, choice);
	return true;
}

bool choose_xen(struct symbol_choices *choices, const char *path, GError **error)
{
	choices->xen = load(choices, path, true, error);
	return choices->xen;
}
