/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_EVENTS_NEAREST_H
#define XENOPROF_EVENTS_NEAREST_H

#include <glib.h>

/* The few known event names that are most like @name, as a comma-separated list. */
char *nearest_event_names(const char *name);

#endif
