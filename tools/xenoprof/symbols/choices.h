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
	bool force, no_guest_memory, no_demangle;
	struct finder *finder;
};

/* Each of @lists is DIR:..., and @lists may be NULL. */
struct finder *choose_search_path(char **lists, bool may_download, GError **error);

/* Takes @finder. */
struct symbol_choices *symbol_choices_create(struct finder *finder);
void symbol_choices_destroy(struct symbol_choices *choices);
typedef struct symbol_choices SymbolChoices;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolChoices, symbol_choices_destroy)

/* @argument is DOMAIN=FILE, or DOMAIN=MODULE@ADDRESS. */
bool choose_kernel(struct symbol_choices *choices, const char *argument, GError **error);
bool choose_xen(struct symbol_choices *choices, const char *path, GError **error);

/* @argument is DOMAIN=DIR. */
bool choose_sysroot(struct symbol_choices *choices, const char *argument, GError **error);

#endif
