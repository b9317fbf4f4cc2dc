// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a command that may not open perf events, as under a hardened service's filter. */
#include "refuse.h"

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: without_perf COMMAND...");
	refuse_calls(BPF_JEQ, SYS_perf_event_open, EPERM);
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
