/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opcontrol's daemon is the collector, begun by "xenoprof start". */
#ifndef XENOPROF_CLI_OPROFILE_OPDAEMON_H
#define XENOPROF_CLI_OPROFILE_OPDAEMON_H

#include "events/pmu.h"
#include "oprofile/settings.h"
#include "record/control.h"

/* @domains_ret may be NULL. */
bool op_probe_host(struct xenoprof2_pmu *pmu_ret, GPtrArray **domains_ret, GError **error);

struct op_daemon {
	pid_t pid; /* 0 if none runs. */
	bool is_paused;
	char *file; /* Its session. */
	bool is_ours; /* opcontrol started it, with these: */
	struct op_settings settings;
};

/* The caller clears @daemon, also on failure. */
bool op_daemon_find(struct op_daemon *daemon, GError **error);
void op_daemon_clear(struct op_daemon *daemon);
typedef struct op_daemon OpDaemon;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpDaemon, op_daemon_clear)

/* With @is_again, it leaves out domains that have gone, and says only what it warns of. */
bool op_daemon_start(const struct op_settings *settings, bool is_paused, bool is_again,
		     GError **error);

/* It fails if none runs. */
bool op_daemon_ask(enum request request, GError **error);

#endif
