/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Puts the symbols of Xen and of each domain into the session while they can
 * still be had.  A thread of its own does that, so that sampling never waits.
 */
#ifndef XENOPROF_RECORD_SYMBOL_WATCH_H
#define XENOPROF_RECORD_SYMBOL_WATCH_H

#include "host/host.h"
#include "record/kernel_code.h"
#include "session/writer.h"
#include "symbols/choices.h"

struct symbol_watch *symbol_watch_create(struct host *host, struct sink *sink,
					 const struct symbol_choices *choices, bool wants_rules);

/* Waits for one last look at every domain. */
void symbol_watch_destroy(struct symbol_watch *watch);

/* @file is the user's choice for it, or NULL.  What is found is also told to @code. */
void symbol_watch_add(struct symbol_watch *watch, const struct domain *domain,
		      const struct symbol_file *file, struct kernel_code *code);
void symbol_watch_remove(struct symbol_watch *watch, uint32_t key);

/* Before the thread runs: refuse files that do not fit what is running. */
bool symbol_watch_check_files(struct symbol_watch *watch, GError **error);

/* The session began at @epoch_ns on Xen's clock. */
void symbol_watch_run(struct symbol_watch *watch, uint64_t epoch_ns);

/* Asks for a look at every domain.  When it is done, what it found has been submitted. */
uint64_t symbol_watch_request(struct symbol_watch *watch);
bool symbol_watch_is_done(struct symbol_watch *watch, uint64_t request);

#endif
