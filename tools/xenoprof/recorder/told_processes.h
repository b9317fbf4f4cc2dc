/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What one session has been told of one guest's processes: those that its samples fell in,
 * and the mappings that they hit.  So a session that begins late needs no history.
 */
#ifndef XENOPROF_RECORDER_TOLD_PROCESSES_H
#define XENOPROF_RECORDER_TOLD_PROCESSES_H

#include "recorder/told_code.h"

/* Programs are told through @code. */
struct told_processes *told_processes_create(struct outlet outlet, struct told_code *code);
void told_processes_destroy(struct told_processes *told);

/* Keeps the sample's pid and its addresses in user space, until the provider has told of them. */
void told_processes_note(struct told_processes *told, const struct sample *sample);

/*
 * Tells of the samples up to @horizon_ns, of which no more are to be noted, as far as @provider has
 * spoken.  Those up to @overdue_ns wait for neither.  @provider may be NULL.
 */
void told_processes_work(struct told_processes *told, const struct provider *provider,
			 uint64_t horizon_ns, uint64_t overdue_ns);

#endif
