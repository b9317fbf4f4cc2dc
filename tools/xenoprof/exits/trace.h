/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xen's trace records, from its buffers or from a file of xentrace's.  They come in rounds, a CPU
 * at a time, and are sorted by time for the ledger.
 */
#ifndef XENOPROF_EXITS_TRACE_H
#define XENOPROF_EXITS_TRACE_H

#include "exits/ledger.h"
#include "util/cursor.h"
#include "util/error.h"

/* For Xen: lost records, changes of run state, exits and entries, and PV's calls and traps. */
#define EXITS_EVENT_MASK 0x002b1000

struct trace {
	struct exit_ledger *ledger;
	GPtrArray *warnings;
	uint64_t records, damaged_bytes;

	GArray *waiting;
	/* The latest step's time, and a time before which no step can still come. */
	uint64_t newest, settled;
	uint64_t last_order[MAX_TRACED_CPUS];
};

struct trace *trace_create(void);
void trace_destroy(struct trace *trace);
typedef struct trace Trace;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_destroy)

void trace_add_records(struct trace *trace, uint32_t cpu, struct cursor records);

/* Call when every CPU's buffer has been read once more. */
void trace_end_round(struct trace *trace);

/* Gives the ledger all that is left. */
void trace_flush(struct trace *trace);

/* "-" is standard input. */
bool trace_read_file(struct trace *trace, const char *path, GError **error);

#endif
