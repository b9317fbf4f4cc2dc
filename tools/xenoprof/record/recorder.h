/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The collector: from Xen's rings into a session, until it is told to stop. */
#ifndef XENOPROF_RECORD_RECORDER_H
#define XENOPROF_RECORD_RECORDER_H

#include <jansson.h>

#include "record/source.h"
#include "session/store.h"
#include "symbols/choices.h"

struct recorder_options {
	struct session_name session;
	struct sink *live; /* If not NULL, it gets the records, and there is no session. */
	struct source_options source;
	uint32_t ring_pages; /* 0 to choose by the rate. */
	char **domains; /* NULL for all. */
	char **active; /* NULL for none. */
	unsigned int stack_depth; /* 0 for no stacks. */
	uint32_t stack_bytes; /* Of a user's stack. */
	const struct symbol_choices *symbols;
	bool begins_paused; /* Until REQUEST_RESUME. */
	uint64_t series_number; /* 0 unless it is a rotation's. */
	bool awaits_domains; /* Those that are named need not be there yet. */
	bool ends_with_source; /* If that gives way, it is the caller who begins anew. */
	bool is_in_background; /* Nobody hears of its failure, so that is left for the next client.
				*/
	uint64_t max_bytes; /* It ends once the file is this large; 0 for never. */
};

/* Returns once sampling runs.  If it fails, no session has been touched. */
struct recorder *recorder_start(const struct recorder_options *options, GError **error);
void recorder_destroy(struct recorder *recorder);
typedef struct recorder Recorder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_destroy)

/* Goes on recording until the invited guests have answered, for a few seconds or @seconds. */
bool recorder_await_guests(struct recorder *recorder, double seconds, GError **error);

/*
 * Records until "xenoprof stop", until @stop_fd is readable, or for @seconds if
 * that is not 0.  Then it completes the session and lets go of Xen.  If the source gives way,
 * the rest is a new session with the same name.
 */
bool recorder_run(struct recorder *recorder, int stop_fd, double seconds, GError **error);

/* How the recording stands, as "xenoprof status --format json" shows it. */
json_t *recorder_status(const struct recorder *recorder);

/* By "xenoprof stop". */
bool recorder_was_told_to_stop(const struct recorder *recorder);

/* Whether a source has given way. */
bool recorder_changed_source(const struct recorder *recorder);

#endif
