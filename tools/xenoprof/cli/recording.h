/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that subscribe to the recorder share: their options, and their messages. */
#ifndef XENOPROF_CLI_RECORDING_H
#define XENOPROF_CLI_RECORDING_H

#include "cli/cli.h"
#include "subscriber/recording.h"

extern struct poptOption recording_options[];

#define RECORDING_OPTIONS                                                              \
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, recording_options, 0, "Recording:", NULL }, \
		SYMBOL_OPTIONS, SESSION_OPTIONS

/* Fills @request from the options.  If request->rate is already set, it is the default for -F. */
bool read_request(struct request *request, GError **error);

/*
 * Callbacks for struct recording_options.  The context of name_as_given() is a struct session_name.
 */
bool name_as_given(void *session, struct session_info *info, struct session_name *name_ret,
		   GError **error);
void announce_sampling(void *context, const json_t *status);

/* These take a status, as the recorder gives it. */
char *describe_source(const json_t *status);
void print_totals(const json_t *status);
void print_status_warnings(const json_t *status);

static inline const char *text_of(const json_t *status, const char *name)
{
	return json_string_value(json_object_get(status, name));
}

static inline json_int_t number_of(const json_t *status, const char *name)
{
	return json_integer_value(json_object_get(status, name));
}

#endif
