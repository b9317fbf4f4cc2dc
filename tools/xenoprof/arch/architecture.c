// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/architecture.h"

const struct architecture *const architectures[] = { &x86_64_architecture, &arm64_architecture,
						     &ppc64_architecture, NULL };

const struct architecture *architecture_by_name(const char *name)
{
	for (const struct architecture *const *arch = architectures; name && *arch; arch++)
		if (!strcmp((*arch)->name, name) || !g_strcmp0((*arch)->big_endian_name, name) ||
		    g_strv_contains((*arch)->other_names, name))
			return *arch;
	return NULL;
}

const struct architecture *architecture_by_machine(unsigned int elf_machine)
{
	for (const struct architecture *const *arch = architectures; elf_machine && *arch; arch++)
		if (elf_machine == (*arch)->elf_machine || elf_machine == (*arch)->elf_machine_32)
			return *arch;
	return NULL;
}

const struct architecture *likely_architecture(uint64_t address)
{
	for (const struct architecture *const *arch = architectures; *arch; arch++)
		if (is_in_window((*arch)->linux_image.window, address) ||
		    is_in_window((*arch)->xen_image.window, address))
			return *arch;
	return &x86_64_architecture;
}

bool is_mapping_symbol(const char *name)
{
	const char *mark = name[0] == '$' || name[0] == '_' ? strchr(name, '$') : NULL;

	return mark && (mark == name || (mark[-1] == '_' && (mark[1] == 'x' || mark[1] == 'd'))) &&
	       mark[1] && (!mark[2] || mark[2] == '.');
}
