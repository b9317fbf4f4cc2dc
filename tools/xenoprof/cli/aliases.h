/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The other names that the binary answers to: those of OProfile's commands. */
#ifndef XENOPROF_CLI_ALIASES_H
#define XENOPROF_CLI_ALIASES_H

#include "cli/cli.h"

/* Weak, because the build for guests lacks these commands. */
__attribute__((weak)) command_fn command_opannotate, command_oparchive, command_opcontrol,
	command_ophelp, command_opreport;

/* @program is argv[0], and may be NULL. */
bool is_alias(const char *program);
command_fn run_alias;

#endif
