// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a command that gets ENOSYS for each system call that Linux 4.19 lacks. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LAST_OF_LINUX_4_19 SYS_rseq

int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_OF_LINUX_4_19, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(*steps), steps };

	if (argc < 2)
		errx(2, "usage: old_linux COMMAND...");
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(1, "seccomp");
	if (syscall(SYS_pidfd_open, getpid(), 0) >= 0)
		errx(1, "the filter lets a newer system call through");
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
