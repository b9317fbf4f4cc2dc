/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbol files that the user named, for recording and for reporting alike. */
#ifndef XENOPROF_SYMBOLS_CHOICES_H
#define XENOPROF_SYMBOLS_CHOICES_H

#include "symbols/placement.h"

struct file_choice {
	char *domain;
	struct symbol_file *file; /* Borrowed from the finder. */
	uint64_t address; /* Of a module, if the user gave one. */
};

struct sysroot_choice {
	char *domain, *directory;
};

struct symbol_choices {
	GArray *kernels; /* Of struct file_choice; a later one overrides an earlier. */
	GArray *sysroots;
	struct symbol_file *xen; /* Borrowed, or NULL. */
	bool force, no_demangle;
	struct finder *finder;
};

/* The options as they were typed.  Any pointer may be NULL. */
struct symbol_arguments {
	char **kernels, **sysroots, **search_path;
	char *xen;
	int force, no_guest_memory;
};

/* Opens the files. */
struct symbol_choices *symbol_choices_load(const struct symbol_arguments *arguments,
					   bool may_download, GError **error);

/* Refuses the named files that are not for @machine, which is as uname has it. */
bool check_chosen_machines(const struct symbol_choices *choices, const char *machine,
			   GError **error);

/* Each of @lists is DIR:..., and @lists may be NULL. */
struct finder *choose_search_path(char **lists, bool may_download, GError **error);

/* Takes @finder. */
struct symbol_choices *symbol_choices_create(struct finder *finder);
struct symbol_choices *symbol_choices_ref(struct symbol_choices *choices);
void symbol_choices_unref(struct symbol_choices *choices);
typedef struct symbol_choices SymbolChoices;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolChoices, symbol_choices_unref)

#endif
