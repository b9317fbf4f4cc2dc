/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the symbols of Xen and of each domain while they can still be had.  A thread of its own
 * does that, at a gentle pace, so that sampling never waits.  All functions are for the caller's.
 */
#ifndef XENOPROF_RECORDER_SYMBOL_WATCH_H
#define XENOPROF_RECORDER_SYMBOL_WATCH_H

#include "recorder/kernel.h"
#include "recorder/platform.h"
#include "symbols/choices.h"

/* Subscribers that ask alike share one reading. */
struct symbol_wish {
	struct symbol_choices *choices; /* NULL for no files and no search path. */
	const struct symbol_file *file; /* One of theirs, for this domain; or NULL. */
	bool may_read_memory, with_rules;
};

struct watched {
	struct kernel kernel;
	uint64_t seen_ns; /* When the last look that is over began, plus 1; 0 before the first. */
	struct guest_kernel landmarks; /* As in struct look. */
	bool lacks_symbols;
	char *misfit; /* Why the user's file was not used, or NULL. */

	/* For its users to set.  A stray lies outside the text, so the modules are worth a look. */
	bool has_samples, has_stray;
};

struct symbol_watch *symbol_watch_create(struct platform *platform);
void symbol_watch_destroy(struct symbol_watch *watch);

struct watched *symbol_watch_follow(struct symbol_watch *watch, const struct domain *domain,
				    struct symbol_wish wish);
void symbol_watch_drop(struct symbol_watch *watch, struct watched *watched);

/* The domain with this key has gone, so nothing more is to be read of it. */
void symbol_watch_end(struct symbol_watch *watch, uint32_t key);

/* An eventfd that is readable when the thread has news. */
int symbol_watch_fd(const struct symbol_watch *watch);

void symbol_watch_take_news(struct symbol_watch *watch);

/* Gives the thread those that are due.  @now_ns is by the samples' clock. */
void symbol_watch_start_looks(struct symbol_watch *watch, uint64_t now_ns);

/* Whether all is known that samples up to @time_ns need.  If not, that becomes urgent. */
bool watched_catch_up(struct watched *watched, uint64_t time_ns);

/* The next session may have as much of its symbols again. */
void watched_renew_allowance(struct watched *watched);

/* Forgets what was remembered of any kernels but those of Xen and of these domains. */
void symbol_watch_sweep(struct symbol_watch *watch, const GPtrArray *domains);

#endif
