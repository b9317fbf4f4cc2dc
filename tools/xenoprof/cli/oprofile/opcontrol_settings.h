/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opcontrol's flags for settings, as opposed to actions. */
#ifndef XENOPROF_CLI_OPROFILE_OPCONTROL_SETTINGS_H
#define XENOPROF_CLI_OPROFILE_OPCONTROL_SETTINGS_H

#include "cli/oprofile/opfront.h"
#include "oprofile/settings.h"

extern struct poptOption opcontrol_setting_options[];

struct given {
	bool has_settings; /* Other than --session-dir. */
	bool has_daemon_settings; /* The settings that are not remembered. */
	bool has_session_dir;
};

struct given opcontrol_given(void);

/* With @opens_files, also checks the contents of the symbol files, as a start does anyway. */
bool opcontrol_apply_remembered(struct op_settings *settings, bool opens_files, GError **error);
bool opcontrol_apply_for_daemon(struct op_settings *settings, GError **error);

#endif
