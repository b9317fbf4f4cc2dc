/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file in /run for each recording that is being written, so that "status" can tell of its death.
 */
#ifndef XENOPROF_SUBSCRIBER_MARKER_H
#define XENOPROF_SUBSCRIBER_MARKER_H

#include <jansson.h>

#include "util/error.h"

/* It takes the place of those that earlier recordings of this @command have left. */
struct marker *marker_create(const char *command);
void marker_set_file(struct marker *marker, const char *path);

/* With a @failure that nobody has heard of, the marker stays, and has that. */
void marker_destroy(struct marker *marker, const GError *failure);

/* An object for each recording that has died or failed: "command", "pid", "file" and "error". */
json_t *list_dead_recordings(void);
void forget_dead_recordings(const char *command);

#endif
