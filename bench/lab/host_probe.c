// SPDX-License-Identifier: GPL-2.0-or-later
/* In dom0: the ticks that a hypercall or a context switch takes, or a domain's CPU time. */
#include <err.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xencall.h>
#include <xenctrl.h>

#define ROUNDS 10000

static xencall_handle *xen;
static int there[2], back[2];

/* Other rounds had an interrupt, or a longer way through a scheduler. */
static int fewest_ticks(void (*work)(void))
{
	int fewest = INT_MAX;

	for (int i = 0; i < ROUNDS; i++) {
		uint64_t start = __builtin_ia32_rdtsc();
		int ticks;

		work();
		ticks = __builtin_ia32_rdtsc() - start;
		fewest = ticks < fewest ? ticks : fewest;
	}
	return fewest;
}

static void call_xen(void)
{
	if (xencall2(xen, __HYPERVISOR_xen_version, XENVER_version, 0) < 0)
		err(1, "xen_version");
}

static void stay_on(int vcpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(vcpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "vCPU %d", vcpu);
}

static void go_there_and_back(void)
{
	char byte = 0;

	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		err(1, "pipe");
}

/* Two vCPUs that share the one CPU wake each other, so a round has two switches. */
static int switch_ticks(void)
{
	char byte;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	if (!fork()) {
		close(there[1]);
		stay_on(1);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			continue;
		_exit(0);
	}
	stay_on(0);
	return fewest_ticks(go_there_and_back) / 2;
}

static uint64_t cpu_time(uint32_t domid)
{
	xc_interface *control = xc_interface_open(NULL, NULL, 0);
	xc_domaininfo_t info;

	if (!control || xc_domain_getinfolist(control, domid, 1, &info) != 1)
		err(1, "domain %u", domid);
	return info.cpu_time;
}

int main(int argc, char **argv)
{
	if (!(xen = xencall_open(NULL, 0)))
		err(1, "privcmd");
	if (argc == 2 && !strcmp(argv[1], "hypercall"))
		printf("%d\n", fewest_ticks(call_xen));
	else if (argc == 2 && !strcmp(argv[1], "switch"))
		printf("%d\n", switch_ticks());
	else if (argc == 3 && !strcmp(argv[1], "cpu-time"))
		printf("%lu\n", cpu_time(atoi(argv[2])));
	else
		errx(2, "usage: host_probe hypercall | switch | cpu-time DOMID");
	return 0;
}
