/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which domains are profiled, and with which symbol files.  A domain that the user named is
 * recognised after a reboot, by its name or its UUID.
 */
#ifndef XENOPROF_RECORDER_SELECTION_H
#define XENOPROF_RECORDER_SELECTION_H

#include "recorder/request.h"
#include "session/model.h"

/* @present has the domains that there are now. */
struct selection *selection_create(const GPtrArray *present, const struct request *request,
				   const struct symbol_choices *choices, GError **error);
void selection_destroy(struct selection *selection);

/* A new domain with a chosen name stays chosen, even if it is renamed later. */
void selection_follow(struct selection *selection, const struct domain *domain);

/* A warning for each domain that was named, and is not among @present.  There may be duplicates. */
GPtrArray *selection_absences(const struct selection *selection, const GPtrArray *present);

bool selection_wants(const struct selection *selection, const struct domain *domain);

/* The symbol file that the user gave for the domain, or NULL. */
const struct symbol_file *selection_file(const struct selection *selection,
					 const struct domain *domain);

bool selection_invites(const struct selection *selection, const struct domain *domain);
bool selection_inspects(const struct selection *selection, const struct domain *domain);

/* The sysroot that the user gave for the domain, or NULL. */
const char *selection_sysroot(const struct selection *selection, const struct domain *domain);

#endif
