/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opcontrol's flags that are no actions. */
#ifndef XENOPROF_CLI_OPROFILE_OPCONTROL_SETTINGS_H
#define XENOPROF_CLI_OPROFILE_OPCONTROL_SETTINGS_H

#include "cli/oprofile/opfront.h"
#include "oprofile/settings.h"

extern struct poptOption opcontrol_setting_options[];

struct given {
	bool has_settings; /* Besides the directory. */
	bool has_daemon_settings; /* Those that are not remembered. */
	bool has_session_dir;
};

struct given opcontrol_given(void);

/* With @opens_files, it checks what they hold, which a start does anyway. */
bool opcontrol_apply_remembered(struct op_settings *settings, bool opens_files, GError **error);
bool opcontrol_apply_for_daemon(struct op_settings *settings, GError **error);

#endif
