/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A file in /run for each recording in progress, so that "status" can report the recording's death.
 */
#ifndef XENOPROF_SUBSCRIBER_MARKER_H
#define XENOPROF_SUBSCRIBER_MARKER_H

#include <jansson.h>

#include "util/error.h"

/* Replaces the markers that dead recordings of @command have left. */
struct marker *marker_create(const char *command);
void marker_set_file(struct marker *marker, const char *path);

/* With a @failure that no user has seen, the marker file stays, and stores the message. */
void marker_destroy(struct marker *marker, const GError *failure);

/* An object for each recording that has died or failed: "command", "pid", "file" and "error". */
json_t *list_dead_recordings(void);
void forget_dead_recordings(const char *command);

#endif
