// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints Xen's event mask, and whether Xen traces.  With "on MASK" or "off MASK", sets both first.
 * Xen reports only the mask, so the probe watches the buffers for new records.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "host/private.h"

#include <xen/trace.h>

static struct xen_sysctl_tbuf_op control(struct host *host, uint32_t command, uint32_t mask)
{
	struct xen_sysctl call = { .cmd = XEN_SYSCTL_tbuf_op,
				   .interface_version = XEN_SYSCTL_INTERFACE_VERSION,
				   .u.tbuf_op = { .cmd = command, .evt_mask = mask } };

	if (xc_sysctl(host->control, &call))
		g_error("Xen refuses command %u", command);
	return call.u.tbuf_op;
}

static void *map(struct host *host, xen_pfn_t frame)
{
	return xenforeignmemory_map(host->memory, DOMID_XEN, PROT_READ, 1, &frame, NULL);
}

/* The frame lists of the lab's first two CPUs begin in the directory's first page. */
static uint64_t produced(struct host *host, const struct t_info *directory)
{
	const uint32_t *frames = (const uint32_t *)directory;
	const struct t_buf *first = map(host, frames[directory->mfn_offset[0]]);
	const struct t_buf *second = map(host, frames[directory->mfn_offset[1]]);

	return (uint64_t)first->prod << 32 | second->prod;
}

int main(int argc, char **argv)
{
	g_autoptr(Host) host = host_open(NULL);
	struct xen_sysctl_tbuf_op info;
	bool is_on = false;

	if (argc == 3) {
		control(host, XEN_SYSCTL_TBUFOP_set_evt_mask, strtoul(argv[2], NULL, 0));
		control(host,
			strcmp(argv[1], "on") ? XEN_SYSCTL_TBUFOP_disable :
						XEN_SYSCTL_TBUFOP_enable,
			0);
	}
	info = control(host, XEN_SYSCTL_TBUFOP_get_info, 0);
	if (info.buffer_mfn) {
		const struct t_info *directory = map(host, info.buffer_mfn);
		uint64_t before = produced(host, directory);

		usleep(50000);
		is_on = produced(host, directory) != before;
	}
	printf("%s %#x\n", is_on ? "on" : "off", info.evt_mask);
	return 0;
}
