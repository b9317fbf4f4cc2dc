// SPDX-License-Identifier: GPL-2.0-or-later
/* An invited guest's root, misusing the driver: "rogue read" or "rogue flood". */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#include "xen/profiler.h"
#include "xenoprof2.h"

static int driver;
static struct xenoprof2_guest_status status;

static int call(uint32_t op, void *argument, size_t size)
{
	struct xenoprof_call request = { op, size, (uintptr_t)argument };

	return ioctl(driver, XENOPROF_IOCTL_CALL, &request) ? -errno : 0;
}

/* Prints every word that it can get, from vCPUs that it has and that it has not. */
static void read_all(void)
{
	static struct {
		struct xenoprof2_guest_read head;
		struct xenoprof2_guest_sample samples[XENOPROF2_GUEST_MAX_SAMPLES];
	} request;

	printf("mappable %d\n", mmap(NULL, 4096, PROT_READ, MAP_SHARED, driver, 0) != MAP_FAILED);
	for (uint32_t vcpu = 0; vcpu < 64; vcpu++) {
		request.head =
			(struct xenoprof2_guest_read){ status.invitation, 0, vcpu, UINT32_MAX };
		if (call(XENOPROF2_guest_read, &request, sizeof(request)))
			continue;
		for (const struct xenoprof2_guest_sample *s = request.samples;
		     s < request.samples + request.head.count; s++)
			printf("%u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %u\n", vcpu,
			       s->time - status.terms.epoch, s->ip, s->period, s->ids, s->mode);
	}
}

/*
 * First what is well formed, without end, and then noise.  Plain noise can pass for the start of
 * a long record, so every byte has the bit that says that a number goes on.
 */
static void flood(void)
{
	static const uint8_t exec_record[] = { 17, 7, 1, 0, 9, 0, 'x', 0, 0 };
	static struct {
		struct xenoprof2_guest_send head;
		uint8_t bytes[XENOPROF2_GUEST_MAX_BYTES];
	} request;
	size_t size = 0, sent = 0, refused = 0;

	for (; size + sizeof(exec_record) <= sizeof(request.bytes); size += sizeof(exec_record))
		memcpy(request.bytes + size, exec_record, sizeof(exec_record));
	for (time_t start = time(NULL), now; (now = time(NULL)) < start + 4;) {
		request.head = (struct xenoprof2_guest_send){ status.invitation, size, !sent };
		for (size_t i = 0; now > start + 1 && i < size; i++)
			request.bytes[i] = rand() | 0x80;
		if (call(XENOPROF2_guest_send, &request, sizeof(request)))
			refused++;
		else
			sent++;
	}
	printf("%zu %zu\n", sent, refused);
}

int main(int argc, char **argv)
{
	driver = open("/dev/xen/xenoprof", O_RDWR);
	if (argc < 2 || call(XENOPROF2_guest_status, &status, sizeof(status))) {
		perror("rogue");
		return 1;
	}
	if (!strcmp(argv[1], "read"))
		read_all();
	else
		flood();
	return 0;
}
