// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/aliases.h"

static const struct alias {
	const char *name;
	command_fn *run;
} aliases[] = {
	{ "opannotate", command_opannotate }, { "oparchive", command_oparchive },
	{ "opcontrol", command_opcontrol },   { "ophelp", command_ophelp },
	{ "opreport", command_opreport },
};

static const struct alias *find_alias(const char *program)
{
	g_autofree char *name = g_path_get_basename(program ?: "");

	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
		if (!strcmp(name, aliases[i].name))
			return &aliases[i];
	return NULL;
}

bool is_alias(const char *program)
{
	return find_alias(program);
}

bool run_alias(const char **argv, GError **error)
{
	const struct alias *alias = find_alias(argv[0]);

	if (!alias->run)
		return fail(error, "this build of xenoprof has no %s; use the one for dom0",
			    alias->name);
	if (argv[1] && (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-v")))
		return printf("%s: xenoprof " VERSION "\n", alias->name), true;
	argv[0] = alias->name;
	return alias->run(argv, error);
}
