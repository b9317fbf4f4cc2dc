/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opcontrol's daemon is a background recording, like that of "xenoprof start". */
#ifndef XENOPROF_CLI_OPROFILE_OPDAEMON_H
#define XENOPROF_CLI_OPROFILE_OPDAEMON_H

#include "events/pmu.h"
#include "oprofile/settings.h"
#include "subscriber/control.h"

#define OP_COMMAND "opcontrol"

/* Without @wants_counters, counters that are only used on request count as absent. */
bool op_probe_host(struct xenoprof2_pmu *pmu_ret, bool wants_counters, GError **error);

struct op_daemon {
	pid_t pid; /* 0 if none runs. */
	bool is_paused;
	struct op_settings settings; /* The settings that it was started with. */
	json_t *status; /* Or NULL. */
};

/* The caller clears @daemon, also on failure. */
bool op_daemon_find(struct op_daemon *daemon, GError **error);
void op_daemon_clear(struct op_daemon *daemon);
typedef struct op_daemon OpDaemon;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpDaemon, op_daemon_clear)

/* With @is_restart, leaves out domains that have gone, and prints only warnings. */
bool op_daemon_start(const struct op_settings *settings, bool is_paused, bool is_restart,
		     GError **error);

/* The status of a recording other than the daemon that writes @path, or NULL. */
const json_t *op_other_writer(const struct op_daemon *daemon, const char *path);
bool op_daemon_writes(const struct op_daemon *daemon, const char *path);

/* Fails if no daemon runs. */
bool op_daemon_ask(enum packet_type type, GError **error);

#endif
