/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How stop, dump and status reach the collector: a socket that only root can
 * open.  A request is a word.  The collector acknowledges it at once, and answers
 * with a JSON object when it has done the work.
 */
#ifndef XENOPROF_RECORD_CONTROL_H
#define XENOPROF_RECORD_CONTROL_H

#include <jansson.h>
#include <sys/types.h>

#include "util/error.h"

enum request {
	REQUEST_STATUS,
	REQUEST_DUMP,
	REQUEST_STOP,
	REQUEST_PAUSE,
	REQUEST_RESUME,
	NR_REQUESTS
};

/* The collector's side.  It must hold the profiler's VIRQ from listening to unlistening. */
int control_listen(GError **error);
void control_unlisten(int listener);

/* Returns a client that waits for an answer, or -1. */
int control_accept(int listener, enum request *request_ret);

/* Closes @client.  With @failure, that is the answer. */
void control_answer(int client, const json_t *answer, const GError *failure);

/* A collector in the background leaves this for the next client. */
void control_leave_failure(const GError *failure);

/* The clients' side.  The result is 0 if no collector runs. */
pid_t control_collector_pid(void);

/* Likewise, but not of one that was just killed, which listens until its memory is freed. */
pid_t control_live_collector_pid(void);

/* @answer_ret is NULL if no collector runs, and the last one did not fail. */
bool control_ask(enum request request, json_t **answer_ret, GError **error);

#endif
