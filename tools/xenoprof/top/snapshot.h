/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One interval as top shows it.  It borrows nothing, so it stays valid while the session moves on.
 */
#ifndef XENOPROF_TOP_SNAPSHOT_H
#define XENOPROF_TOP_SNAPSHOT_H

#include "session/live.h"
#include "symbols/choices.h"

struct account; /* Not included, since account.h and ncurses both declare keys_contain(). */

struct top_domain {
	uint32_t domid;
	const char *name, *type;
	uint64_t samples, lost;
	double cpus, mode_cpus[MODE_IDLE];
	double waiting, blocked; /* In vCPUs, or NAN. */
	bool has_ended, has_processes;
};

struct top_row {
	uint32_t domid, pid; /* The pid may be UNKNOWN_ID, and the process and the symbol NULL. */
	enum mode mode; /* Or a mark. */
	const char *domain, *process, *image, *symbol;
	uint64_t samples;
	double percent;
};

struct snapshot {
	char *title;
	double seconds, idle_cpus, unaccounted_cpus; /* Any figure of CPUs is NAN if unknown. */
	double profiler_cpus;
	uint64_t samples, lost;
	GArray *domains; /* The busiest first. */
	GArray *rows; /* The non-idle rows of the first event. */
	GPtrArray *warnings;
	GStringChunk *texts;
};

struct snapshot *snapshot_create(struct live *live, const struct symbol_choices *symbols);
void snapshot_destroy(struct snapshot *snapshot);

/* Whether some of the account's samples need symbols that are still being read. */
bool awaits_symbols(const struct account *account);

/*
 * The account's warnings, unless they would ask for symbols that are still being read.  Returns a
 * new reference.
 */
GPtrArray *top_warnings(const struct account *account);

/* A title with the host's name, and the time since the start. */
char *top_title(const struct live *live);

#endif
