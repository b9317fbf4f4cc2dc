/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which domains are profiled, and with which symbol files.  A domain that was
 * named is known again after a reboot, by its name or its UUID.
 */
#ifndef XENOPROF_RECORD_SELECTION_H
#define XENOPROF_RECORD_SELECTION_H

#include "session/model.h"
#include "symbols/choices.h"

/*
 * @specs is NULL for all, and @active for none.  Takes a reference to @present, the domains there
 * are now.  With @absences, one that is named and not there adds a warning, and is no error.
 */
struct selection *selection_create(GPtrArray *present, char *const *specs, char *const *active,
				   const struct symbol_choices *choices, GPtrArray *absences,
				   GError **error);
void selection_destroy(struct selection *selection);

bool selection_wants(const struct selection *selection, const struct domain *domain);

/* The file that the user gave for it, or NULL. */
const struct symbol_file *selection_file(const struct selection *selection,
					 const struct domain *domain);

bool selection_invites(const struct selection *selection, const struct domain *domain);

/* The directory that the user gave for it, or NULL. */
const char *selection_sysroot(const struct selection *selection, const struct domain *domain);

#endif
