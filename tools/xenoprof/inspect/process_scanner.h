/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tracks the processes that an inspected guest's samples fall in, and no others.  A process that
 * has ended before the next scan stays unknown.
 */
#ifndef XENOPROF_INSPECT_PROCESS_SCANNER_H
#define XENOPROF_INSPECT_PROCESS_SCANNER_H

#include "inspect/code_map.h"
#include "inspect/sampled_processes.h"

struct process_scanner *process_scanner_create(bool is_own_domain);
void process_scanner_destroy(struct process_scanner *scanner);

struct process_scan {
	GTree *sampled_processes;
	uint64_t now_ns; /* By the samples' clock. */
	bool with_stacks;

	/*
	 * The scan's results.  Names are stored in @texts, and programs last as long as the
	 * scanner.
	 */
	GArray *events;
	GStringChunk *texts;
	GPtrArray *programs; /* The programs whose tables must now be read. */
};

void process_scan_init(struct process_scan *scan);
void process_scan_clear(struct process_scan *scan);

/* Reads as many of the sampled processes as the view's budget allows. */
void process_scanner_run(struct process_scanner *scanner, struct linux_view *view,
			 struct process_scan *scan);

#endif
