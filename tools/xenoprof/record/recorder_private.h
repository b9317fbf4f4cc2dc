/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the recorder share. */
#ifndef XENOPROF_RECORD_RECORDER_PRIVATE_H
#define XENOPROF_RECORD_RECORDER_PRIVATE_H

#include "record/control.h"
#include "record/feeds.h"
#include "record/recorder.h"

struct client {
	int fd;
	enum request request;
	uint64_t look; /* At the symbols, which a dump waits for. */
	uint64_t asked_ns;
};

struct recorder {
	const struct recorder_options *options;
	struct recorder_options anew; /* The options, once a source has given way. */
	char *anew_dir;
	struct host *host;
	bool holds_xen;
	struct xenoprof2_info xen;
	struct source *source;
	uint64_t source_seen_ns; /* When it last ran, or was not meant to. */
	bool has_warned_of_source;
	const char *failed_source; /* The latest to give way. */
	bool must_give_way;

	struct selection *selection;
	struct writer *writer; /* NULL if the records go to a live sink. */
	struct stream *stream;
	struct symbol_watch *watch;
	struct feeds feeds;
	struct clocks began;
	uint64_t flushed_ns;
	struct totals totals;
	bool is_paused;
	uint64_t paused_at_ns, paused_ns; /* The latter is of the pauses that have ended. */

	int listener;
	GArray *clients;
	bool stop_requested;
};

static inline uint64_t elapsed_ns(const struct recorder *recorder)
{
	return recorder->xen.now - recorder->feeds.epoch_ns;
}

static inline uint64_t sampled_ns(const struct recorder *recorder)
{
	return (recorder->is_paused ? recorder->paused_at_ns : elapsed_ns(recorder)) -
	       recorder->paused_ns;
}

/* Leaves it with Xen and its clients, and no source, buffers or session. */
void recorder_end_session(struct recorder *recorder);

/* After a source has given way, and its session is complete. */
bool recorder_begin_anew(struct recorder *recorder, GError **error);

void recorder_flush(struct recorder *recorder, bool final);

/* Whether all that samples up to @time_ns need has come, or is not worth more waiting. */
bool recorder_has_caught_up(const struct recorder *recorder, uint64_t look, uint64_t time_ns,
			    uint64_t told_ns);

void accept_client(struct recorder *recorder);

/* Answers those whose work is done. */
bool serve_clients(struct recorder *recorder, GError **error);

/* Once sampling is over: each gets the last status, and a stop still ends a rotation. */
void accept_latecomers(struct recorder *recorder);
void answer_all(struct recorder *recorder, const GError *failure);

#endif
