/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of the CPU model that we run on, as libpfm4 knows them. */
#ifndef XENOPROF_EVENTS_CATALOGUE_H
#define XENOPROF_EVENTS_CATALOGUE_H

#include "events/pmu.h"

struct catalogue_entry {
	const char *name, *description;
	const char *unit_mask; /* NULL for the event itself. */
};

/* An array of struct catalogue_entry, which is empty if libpfm4 does not know the model. */
GArray *catalogue_list(void);

/* NULL if libpfm4 does not know the model. */
const char *catalogue_title(void);

bool catalogue_has(const char *name);

/* @text is NAME[:ATTRIBUTE...].  The result has no bits for rings, enabling or interrupts. */
bool catalogue_encode(const char *text, uint64_t *config_ret, GError **error);

#endif
