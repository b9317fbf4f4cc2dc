/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the symbols of Xen and of each domain while they still run.  A throttled thread does the
 * reading, so that sampling never waits.  All functions here are for the main thread.
 */
#ifndef XENOPROF_RECORDER_SYMBOL_WATCH_H
#define XENOPROF_RECORDER_SYMBOL_WATCH_H

#include "recorder/kernel.h"
#include "recorder/platform.h"
#include "symbols/choices.h"

/* Subscribers with equal settings share one reading of a kernel. */
struct symbol_settings {
	struct symbol_choices *choices; /* NULL for no files and no search path. */
	const struct symbol_file *file; /* The file in choices for this domain, or NULL. */
	bool may_read_memory, with_rules;
};

struct watched {
	struct kernel kernel;
	uint64_t scanned_ns; /* When the last completed scan began, plus 1; 0 before the first. */
	struct guest_kernel landmarks; /* As in struct kernel_scan. */
	bool lacks_symbols;
	char *mismatch; /* Why the user's file was not used, or NULL. */

	/* Users set these.  A sample outside the kernel's text makes the modules worth a scan. */
	bool has_samples, has_sample_outside_text;
};

struct symbol_watch *symbol_watch_create(struct platform *platform);
void symbol_watch_destroy(struct symbol_watch *watch);

struct watched *symbol_watch_follow(struct symbol_watch *watch, const struct domain *domain,
				    struct symbol_settings settings);
void symbol_watch_drop(struct symbol_watch *watch, struct watched *watched);

/* The domain with this key has gone, so nothing more is to be read of it. */
void symbol_watch_end(struct symbol_watch *watch, uint32_t key);

/* An eventfd that is readable when the thread has posted updates. */
int symbol_watch_fd(const struct symbol_watch *watch);

void symbol_watch_apply_updates(struct symbol_watch *watch);

/* Queues the scans that are due for the thread.  @now_ns is by the samples' clock. */
void symbol_watch_start_scans(struct symbol_watch *watch, uint64_t now_ns);

/*
 * Whether all symbols that samples up to @time_ns need are known.  If not, a scan becomes urgent.
 */
bool watched_catch_up(struct watched *watched, uint64_t time_ns);

/* Resets the limit on the domain's symbols, for the next session. */
void watched_renew_allowance(struct watched *watched);

/* Deletes all kernels from the cache, except Xen and the kernels of @domains. */
void symbol_watch_sweep(struct symbol_watch *watch, const GPtrArray *domains);

#endif
