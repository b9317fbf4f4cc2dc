// SPDX-License-Identifier: GPL-2.0-or-later
#include "subscriber/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "host/host.h"
#include "util/process.h"
#include "util/progress.h"

#define LOCK_PATH RUN_DIR "/lock"
#define LOG_PATH RUN_DIR "/recorder.log"

/* A recorder that is exiting hangs up on clients that have just connected. */
#define TRIES 5

#define CHECK_INTERVAL_MS 1000

static const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = SOCKET_PATH };

static int connect_to_recorder(void)
{
	auto_fd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return connect(fd, (const struct sockaddr *)&address, sizeof(address)) ? -1 :
										 g_steal_fd(&fd);
}

/* The recorder's socket is made here, so that we can connect before the recorder runs. */
static int start_recorder(GError **error)
{
	auto_fd int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	auto_fd int log = open(LOG_PATH, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), fd = -1;
	char *words[] = { "/proc/self/exe", "xenoprof", "recorder", NULL };
	g_autoptr(GError) failure = NULL;

	unlink(SOCKET_PATH);
	unlink(PID_PATH);
	if (bind(listener, (const struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, SOMAXCONN) || (fd = connect_to_recorder()) < 0)
		return set_file_error(error, "create", SOCKET_PATH), -1;
	if (g_spawn_async_with_fds("/", words, NULL, G_SPAWN_FILE_AND_ARGV_ZERO, leave_session,
				   NULL, NULL, listener, log, log, &failure))
		return g_steal_fd(&fd);
	set_error(error, ERROR_FAILED,
		  "cannot start the recorder: %s; see whether the host is out of memory",
		  failure->message);
	return -1;
}

static int connect_or_start(GError **error)
{
	auto_fd int lock = -1;
	int fd = connect_to_recorder();

	if (fd >= 0)
		return fd;
	if (g_mkdir_with_parents(RUN_DIR, 0700) ||
	    (lock = open(LOCK_PATH, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0 ||
	    flock(lock, LOCK_EX))
		return set_file_error(error, "lock", LOCK_PATH), -1;
	fd = connect_to_recorder();
	return fd >= 0 ? fd : start_recorder(error);
}

static struct connection *create(int fd)
{
	struct connection *connection = g_new0(struct connection, 1);

	channel_init(&connection->channel, fd);
	return connection;
}

static bool greet(struct connection *connection, GError **error)
{
	struct packet hello;

	return connection_await(connection, &hello, error) &&
	       (hello.header.argument == PROTOCOL_VERSION ||
		fail(error,
		     "the running recorder is from another release of xenoprof; restart the service, and end other recordings"));
}

struct connection *connection_from_fd(int fd, GError **error)
{
	g_autoptr(Connection) connection = create(fd);

	return greet(connection, error) ? g_steal_pointer(&connection) : NULL;
}

struct connection *connection_open(bool starts_recorder, GError **error)
{
	if (!host_check_root(error) || (starts_recorder && !host_check_xen(error)))
		return NULL;
	for (int tries = 1;; tries++) {
		int fd = starts_recorder ? connect_or_start(error) : connect_to_recorder();
		g_autoptr(Connection) connection = fd >= 0 ? create(fd) : NULL;
		g_autoptr(GError) failure = NULL;

		if (!connection || greet(connection, &failure))
			return g_steal_pointer(&connection);
		if (!connection->has_lost_recorder || tries == TRIES) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
	}
}

void connection_close(struct connection *connection)
{
	if (!connection)
		return;
	channel_send(&connection->channel);
	channel_deinit(&connection->channel);
	g_free(connection);
}

enum wait_result connection_wait(struct connection *connection, int stop_fd, int timeout_ms,
				 struct packet *packet, GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + timeout_ms * 1000LL;
	struct channel *channel = &connection->channel;

	channel_send(channel);
	for (bool has_waited = false; !channel_take(channel, packet); has_waited = true) {
		struct pollfd fds[] = { { channel->fd, POLLIN | (channel->out_bytes ? POLLOUT : 0),
					  0 },
					{ stop_fd, POLLIN, 0 } };

		if ((connection->has_lost_recorder = channel->is_closed)) {
			set_error(error, ERROR_FAILED,
				  "the recorder died; see dmesg and " LOG_PATH
				  ", and record again");
			return GOT_FAILURE;
		}
		if (has_waited && timeout_ms >= 0) {
			timeout_ms = (deadline_us - g_get_monotonic_time()) / 1000;
			if (timeout_ms <= 0)
				return GOT_NOTHING;
		}
		poll(fds, G_N_ELEMENTS(fds), timeout_ms);
		if (fds[1].revents)
			return GOT_STOP;
		if (fds[0].revents & POLLOUT)
			channel_send(channel);
		if (fds[0].revents & ~POLLOUT)
			channel_receive(channel);
	}
	if (packet->header.type != PACKET_FAILURE)
		return GOT_PACKET;
	set_packet_error(error, packet);
	return GOT_FAILURE;
}

static bool check_not_stopped(GError **error)
{
	g_autofree char *text = NULL;
	pid_t pid = g_file_get_contents(PID_PATH, &text, NULL, NULL) ? atoi(text) : 0;

	return process_state_of(pid) != PROCESS_IS_STOPPED ||
	       fail(error,
		    "the recorder does not answer; continue it with \"kill -CONT %d\", or kill it",
		    pid);
}

bool connection_await(struct connection *connection, struct packet *packet, GError **error)
{
	enum wait_result result;

	while ((result = connection_wait(connection, -1, CHECK_INTERVAL_MS, packet, error)) ==
	       GOT_NOTHING)
		if (!check_not_stopped(error))
			return false;
	return result == GOT_PACKET;
}

json_t *connection_ask(struct connection *connection, enum packet_type type, uint32_t argument,
		       const char *text, GError **error)
{
	STEP("waiting for the recorder", 0);
	struct packet answer;

	channel_put(&connection->channel, (struct packet_header){ type, .argument = argument },
		    text ? g_bytes_new(text, strlen(text)) : NULL);
	return connection_await(connection, &answer, error) ?
		       packet_json(&answer) ?: json_object() :
		       NULL;
}

struct survey *connection_survey(struct connection *connection, bool tries_counters, GError **error)
{
	json_t *answer = connection_ask(connection, PACKET_PROBE, tries_counters, NULL, error);

	return answer ? survey_from_json(answer) : NULL;
}

static struct connection *ask_to_clean_up(bool also_later, GError **error)
{
	g_autoptr(Connection) connection = connection_open(true, error);
	json_auto_t *answer =
		connection ? connection_ask(connection, PACKET_GUARD, also_later, NULL, error) :
			     NULL;

	return answer ? g_steal_pointer(&connection) : NULL;
}

struct connection *connection_open_guard(GError **error)
{
	return ask_to_clean_up(true, error);
}

void clean_up_xen(void)
{
	connection_close(ask_to_clean_up(false, NULL));
}
