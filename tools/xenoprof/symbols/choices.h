/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbol files that the user named, for recording and for reporting alike. */
#ifndef XENOPROF_SYMBOLS_CHOICES_H
#define XENOPROF_SYMBOLS_CHOICES_H

#include "symbols/placement.h"

struct file_choice {
	char *domain;
	struct symbol_file *file; /* Borrowed from the choices. */
};

struct symbol_choices {
	GArray *kernels; /* Of struct file_choice; a later one overrides an earlier. */
	struct symbol_file *xen; /* Borrowed, or NULL. */
	bool force;
	GHashTable *files; /* By path, so that each is read once. */
};

struct symbol_choices *symbol_choices_create(void);
void symbol_choices_destroy(struct symbol_choices *choices);
typedef struct symbol_choices SymbolChoices;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolChoices, symbol_choices_destroy)

/* @argument is DOMAIN=FILE. */
bool choose_kernel(struct symbol_choices *choices, const char *argument, GError **error);
bool choose_xen(struct symbol_choices *choices, const char *path, GError **error);

#endif
