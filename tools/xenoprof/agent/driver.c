// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "xen/profiler.h"

#define CLOCK_TRIES 4

/* The driver copies the whole request in and out, and most vCPUs are idle. */
#define FEW_SAMPLES 8

int driver_open(GError **error)
{
	int driver = open(DRIVER_PATH, O_RDWR | O_CLOEXEC);

	if (driver >= 0)
		return driver;
	if (errno == EPERM || errno == EACCES)
		set_error(error, ERROR_FAILED,
			  "only root, outside any container, can take part; run this with sudo");
	else
		set_error(error, ERROR_FAILED,
			  "cannot open " DRIVER_PATH
			  ": %s; in a Xen guest, run \"modprobe xenoprof\"",
			  g_strerror(errno));
	return -1;
}

static int call(int driver, uint32_t op, void *argument, size_t size)
{
	struct xenoprof_call request = { op, size, (uintptr_t)argument };

	return ioctl(driver, XENOPROF_IOCTL_CALL, &request) ? -errno : 0;
}

int driver_status(int driver, struct xenoprof2_guest_status *status)
{
	struct xenoprof2_terms *invitation = &status->terms;
	int result;

	*status = (struct xenoprof2_guest_status){};
	result = call(driver, XENOPROF2_guest_status, status, sizeof(*status));
	invitation->source[sizeof(invitation->source) - 1] =
		invitation->events[sizeof(invitation->events) - 1] = '\0';
	return result;
}

uint64_t local_clock_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* The quickest of a few tries is the one that nothing interrupted. */
int driver_status_and_clock(int driver, struct xenoprof2_guest_status *status, uint64_t *offset_ret)
{
	uint64_t quickest = UINT64_MAX;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		uint64_t before = local_clock_ns(), duration;
		int result = driver_status(driver, status);

		if (result)
			return result;
		duration = local_clock_ns() - before;
		if (duration < quickest)
			*offset_ret = status->now - (before + duration / 2);
		quickest = MIN(quickest, duration);
	}
	return 0;
}

int driver_join(int driver)
{
	return ioctl(driver, XENOPROF_IOCTL_JOIN, 0) ? -errno : 0;
}

int driver_read(int driver, uint64_t invitation, uint32_t vcpu, uint64_t *position, GArray *samples)
{
	struct {
		struct xenoprof2_guest_read head;
		struct xenoprof2_guest_sample samples[XENOPROF2_GUEST_MAX_SAMPLES];
	} request;

	for (uint32_t room = FEW_SAMPLES;; room = XENOPROF2_GUEST_MAX_SAMPLES) {
		int result;

		request.head = (struct xenoprof2_guest_read){ invitation, *position, vcpu, room };
		result = call(driver, XENOPROF2_guest_read, &request,
			      sizeof(request.head) + room * sizeof(*request.samples));
		if (result)
			return result;
		g_array_append_vals(samples, request.samples, request.head.count);
		*position = request.head.position;
		if (request.head.count <= room / 2)
			return 0;
	}
}

int driver_send(int driver, uint64_t invitation, uint32_t flags, const void *data, size_t size)
{
	struct {
		struct xenoprof2_guest_send head;
		uint8_t bytes[XENOPROF2_GUEST_MAX_BYTES];
	} request;

	request.head = (struct xenoprof2_guest_send){ invitation, size, flags };
	memcpy(request.bytes, data, size);
	return call(driver, XENOPROF2_guest_send, &request, sizeof(request.head) + size);
}
