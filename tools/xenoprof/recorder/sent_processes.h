/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks which of one guest's processes have been sent to one session: those that its samples fell
 * in, and the mappings that they hit.  So a session that begins late needs no history.
 */
#ifndef XENOPROF_RECORDER_SENT_PROCESSES_H
#define XENOPROF_RECORDER_SENT_PROCESSES_H

#include "recorder/sent_code.h"

/* Programs are sent through @code. */
struct sent_processes *sent_processes_create(struct session_output output, struct sent_code *code);
void sent_processes_destroy(struct sent_processes *sent);

/* Keeps the sample's pid and its user-space addresses, until the provider has reported on them. */
void sent_processes_note(struct sent_processes *sent, const struct sample *sample);

/*
 * Sends the processes and mappings of the samples up to @horizon_ns, as far as @provider has
 * reported.  No more samples before @horizon_ns may be noted.  Samples up to @overdue_ns wait for
 * neither limit.  @provider may be NULL.
 */
void sent_processes_work(struct sent_processes *sent, const struct provider *provider,
			 uint64_t horizon_ns, uint64_t overdue_ns);

#endif
