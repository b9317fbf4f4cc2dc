/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How stop, dump, status and opcontrol reach a recording. */
#ifndef XENOPROF_SUBSCRIBER_CONTROL_H
#define XENOPROF_SUBSCRIBER_CONTROL_H

#include "subscriber/connection.h"

/*
 * @type is one of PACKET_STATUS to PACKET_RESUME.  It acts on the recording of @command, or for ""
 * on the one that a user most likely means.  The result is as "status --format json" shows it.
 */
json_t *control_ask(enum packet_type type, const char *command, GError **error);

/* Whether the answer is about a recording, including one that has just been stopped. */
static inline bool is_of_recording(const json_t *status)
{
	return json_object_get(status, "pid");
}

/* Fails with the reason, if the recording of @command has died or failed. */
bool check_not_dead(const json_t *status, const char *command, GError **error);

/* A sentence that describes one element of the status's "died" array. */
char *describe_death(const json_t *death);

#endif
