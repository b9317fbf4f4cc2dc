/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names in the forms that pprof, Parca and Pyroscope all accept. */
#ifndef XENOPROF_EXPORT_PPROF_NAMES_H
#define XENOPROF_EXPORT_PPROF_NAMES_H

#include <glib.h>

/* Escaped, and at most @max_bytes long.  A truncated text ends in a hash, and so stays distinct. */
char *pprof_text(const char *text, size_t max_bytes);

/* The name for an event's sample type.  It differs from those in @taken. */
char *pprof_type_name(const char *event, GPtrArray *taken);

#endif
