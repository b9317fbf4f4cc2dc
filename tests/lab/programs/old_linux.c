// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a command that gets ENOSYS for each system call that Linux 4.19 lacks. */
#include "refuse.h"

#define LAST_OF_LINUX_4_19 SYS_rseq

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: old_linux COMMAND...");
	refuse_calls(BPF_JGT, LAST_OF_LINUX_4_19, ENOSYS);
	if (syscall(SYS_pidfd_open, getpid(), 0) >= 0)
		errx(1, "the filter lets a newer system call through");
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
