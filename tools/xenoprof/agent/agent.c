// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/agent.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>

#include "agent/follower.h"
#include "agent/own_kernel.h"
#include "util/file.h"

/*
 * The driver wakes us for an invitation.  This poll is for when it cannot, as across a migration.
 */
#define IDLE_INTERVAL_MS 1000
#define FULL_INTERVAL_MS 10

struct agent {
	struct sink sink;
	int driver, stop_fd;
	uint64_t invitation;
	bool has_sent, has_failed;
};

/* Returns false if we are to stop.  @driver may be -1. */
static bool wait_for(int stop_fd, int driver, int milliseconds)
{
	struct pollfd fds[] = { { .fd = stop_fd, .events = POLLIN },
				{ .fd = driver, .events = POLLIN } };

	poll(fds, G_N_ELEMENTS(fds), milliseconds);
	return !fds[0].revents;
}

static bool wait_for_step(int stop_fd, int step_fd, int driver, int milliseconds)
{
	bool goes_on;

	if (step_fd < 0)
		return wait_for(stop_fd, driver, milliseconds);
	goes_on = wait_for(stop_fd, step_fd, -1);
	eventfd_read(step_fd, &(eventfd_t){ 0 });
	return goes_on;
}

static int step_interval_ms(const struct progress *progress)
{
	return progress->rate && progress->rate < LOW_RATE &&
			       !(progress->flags &
				 (XENOPROF2_TERMS_STACKS | XENOPROF2_TERMS_URGENT |
				  XENOPROF2_TERMS_LIVE)) ?
		       SLOW_FOLLOW_INTERVAL_MS :
		       FOLLOW_INTERVAL_MS;
}

static void send_records(struct sink *sink, G_GNUC_UNUSED enum chunk_kind kind, GByteArray *records)
{
	struct agent *agent = (struct agent *)sink;

	for (size_t sent = 0; sent < records->len && !agent->has_failed;) {
		size_t size = MIN(records->len - sent, XENOPROF2_GUEST_MAX_BYTES);
		int result = driver_send(agent->driver, agent->invitation,
					 agent->has_sent ? 0 : XENOPROF2_MESSAGE_FIRST,
					 records->data + sent, size);

		if (result) {
			agent->has_failed = result != -EAGAIN ||
					    !wait_for(agent->stop_fd, -1, FULL_INTERVAL_MS);
		} else {
			agent->has_sent = true;
			sent += size;
		}
	}
	g_byte_array_unref(records);
}

static bool take_part(int driver, int stop_fd, int step_fd,
		      const struct xenoprof2_guest_status *status, GError **error)
{
	struct agent agent = { .sink.submit = send_records,
			       .driver = driver,
			       .stop_fd = stop_fd,
			       .invitation = status->invitation };
	g_autoptr(Stream) stream = stream_create(&agent.sink);
	const struct follower_options options = {
		.driver = driver,
		.stream = stream,
		.epoch_ns = status->terms.epoch,
		.sends_rules = true,
	};
	g_autoptr(Follower) follower = follower_create(&options, error);
	g_autoptr(OwnKernel) kernel = NULL;
	struct progress progress = {};
	bool is_leaving = false, has_rules = false;

	while (follower && !agent.has_failed && follower_step(follower, is_leaving, &progress)) {
		is_leaving |= progress.flags & XENOPROF2_TERMS_STOPPED;
		if (progress.flags & XENOPROF2_TERMS_KERNEL &&
		    (!kernel || (!has_rules && progress.flags & XENOPROF2_TERMS_STACKS))) {
			g_clear_pointer(&kernel, own_kernel_destroy);
			has_rules = progress.flags & XENOPROF2_TERMS_STACKS;
			kernel = own_kernel_create(&options, has_rules);
		}
		if (kernel)
			own_kernel_scan(kernel,
					is_leaving || progress.flags & XENOPROF2_TERMS_URGENT);

		put_progress(stream, progress.time_ns, is_leaving);
		stream_flush(stream);
		if (is_leaving)
			break;
		is_leaving = !wait_for_step(stop_fd, step_fd, driver, step_interval_ms(&progress));
	}
	return follower;
}

/* Each recording gets its own descriptor, since the agent leaves a recording by closing it. */
bool agent_serve(int lock, int stop_fd, int step_fd, struct agent_listener *listener,
		 GError **error)
{
	uint64_t last_invitation = 0, last_failed = 0;

	if (flock(lock, LOCK_EX | LOCK_NB))
		return fail(error, "an agent is running here already; only one is needed");
	do {
		struct xenoprof2_guest_status status;
		g_autoptr(GError) failure = NULL;
		auto_fd int driver = -1;

		if (driver_status(lock, &status) || status.invitation == last_invitation)
			continue;
		driver = driver_open(&failure);
		if (driver >= 0 && take_part(driver, stop_fd, step_fd, &status, &failure)) {
			last_invitation = status.invitation;
			continue;
		}

		/* Xen may have memory again in a moment. */
		if (status.invitation != last_failed)
			listener->tell(listener, failure->message);
		last_failed = status.invitation;
		close_fd(&driver);
		wait_for(stop_fd, -1, IDLE_INTERVAL_MS);
	} while (wait_for_step(stop_fd, step_fd, lock, IDLE_INTERVAL_MS));
	return true;
}

bool agent_run(int stop_fd, struct agent_listener *listener, GError **error)
{
	auto_fd int driver = -1;

	if (access(DRIVER_PATH, F_OK))
		listener->tell(listener, "waiting for the driver; run \"modprobe xenoprof\"");
	while (access(DRIVER_PATH, F_OK))
		if (!wait_for(stop_fd, -1, IDLE_INTERVAL_MS))
			return true;
	driver = driver_open(error);
	return driver >= 0 && agent_serve(driver, stop_fd, -1, listener, error);
}
