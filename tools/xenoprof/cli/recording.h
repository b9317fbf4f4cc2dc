/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What start, record and the commands that talk to the collector share. */
#ifndef XENOPROF_CLI_RECORDING_H
#define XENOPROF_CLI_RECORDING_H

#include "cli/cli.h"
#include "record/recorder.h"

extern struct poptOption recording_options[];

#define RECORDING_OPTIONS                                                              \
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, recording_options, 0, "Recording:", NULL }, \
		SYMBOL_OPTIONS, SESSION_OPTIONS

struct recording {
	struct recorder_options options;
	struct symbol_choices *symbols;
	struct recorder *recorder;
	int signals; /* Readable once a signal tells us to stop, or a child has ended. */
};

/* Starts sampling as the options say, and tells the user.  @seconds may be 0. */
struct recording *recording_start(double seconds, GError **error);

/* The same into @sink, with no session. */
struct recording *recording_start_live(struct sink *sink, GError **error);
/* Likewise, with the session and what else no option sets from @preset. */
struct recording *recording_start_as(const struct recorder_options *preset, double seconds,
				     GError **error);

/* For a command that will record only later. */
bool check_recording_options(GError **error);
void recording_destroy(struct recording *recording);
typedef struct recording Recording;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_destroy)

/* These take what recorder_status() gives. */
char *describe_source(const json_t *status);
void print_totals(const json_t *status);
void print_status_warnings(const json_t *status);

#endif
