// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/control.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "util/file.h"
#include "util/text.h"
#include "util/progress.h"

#define SOCKET_PATH RUN_DIR "/control"
#define FAILURE_PATH RUN_DIR "/failure"

#define ACKNOWLEDGE_TIMEOUT_S 10
#define DYING_TIMEOUT_S 3
#define MAX_MESSAGE 16384

static const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = SOCKET_PATH };
static const char *const request_names[NR_REQUESTS] = { "status", "dump", "stop", "pause",
							"resume" };

static void set_timeout(int fd, struct timeval timeout)
{
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
}

static bool send_text(int fd, const char *text)
{
	return TEMP_FAILURE_RETRY(send(fd, text, strlen(text), MSG_NOSIGNAL)) > 0;
}

static char *receive_text(int fd)
{
	char text[MAX_MESSAGE];
	ssize_t size = TEMP_FAILURE_RETRY(recv(fd, text, sizeof(text), 0));

	return size > 0 ? g_strndup(text, size) : NULL;
}

int control_listen(GError **error)
{
	auto_fd int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	unlink(SOCKET_PATH);
	if (fd < 0 || g_mkdir_with_parents(RUN_DIR, 0700) ||
	    bind(fd, (const struct sockaddr *)&address, sizeof(address)) || listen(fd, SOMAXCONN)) {
		set_file_error(error, "create", SOCKET_PATH);
		return -1;
	}
	unlink(FAILURE_PATH);
	return g_steal_fd(&fd);
}

void control_unlisten(int listener)
{
	if (listener < 0)
		return;
	unlink(SOCKET_PATH);
	close(listener);
}

int control_accept(int listener, enum request *request_ret)
{
	auto_fd int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	g_autofree char *word = NULL;
	int request;

	if (client < 0)
		return -1;
	set_timeout(client, (struct timeval){ .tv_usec = 500000 });
	word = receive_text(client);
	request = word ? find_name(request_names, NR_REQUESTS, word) : -1;

	/* The request of a client that has given up is not carried out. */
	if (request < 0 || !send_text(client, "ok"))
		return -1;
	*request_ret = request;
	return g_steal_fd(&client);
}

void control_answer(int client, const json_t *answer, const GError *failure)
{
	json_auto_t *complaint =
		failure ? json_pack("{so}", "error", json_text(failure->message)) : NULL;
	g_autofree char *text = json_dumps(complaint ?: answer, JSON_COMPACT);

	if (text)
		send_text(client, text);
	close(client);
}

void control_leave_failure(const GError *failure)
{
	g_file_set_contents(FAILURE_PATH, failure->message, -1, NULL);
}

static int connect_to_collector(pid_t *pid_ret)
{
	auto_fd int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct ucred peer = {};
	socklen_t size = sizeof(peer);

	*pid_ret = 0;
	set_timeout(fd, (struct timeval){ .tv_sec = ACKNOWLEDGE_TIMEOUT_S });
	if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return -1;
	*pid_ret = peer.pid;
	return g_steal_fd(&fd);
}

pid_t control_collector_pid(void)
{
	pid_t pid;
	int fd = connect_to_collector(&pid);

	close_fd(&fd);
	return pid;
}

pid_t control_live_collector_pid(void)
{
	g_autofree char *acknowledgement = NULL;
	pid_t pid;
	auto_fd int fd = connect_to_collector(&pid);

	if (fd < 0)
		return 0;
	set_timeout(fd, (struct timeval){ .tv_sec = DYING_TIMEOUT_S });
	errno = 0;
	if (send_text(fd, request_names[REQUEST_STATUS]))
		acknowledgement = receive_text(fd);
	return acknowledgement || errno == EAGAIN ? pid : 0;
}

static bool check_last_collector(enum request request, GError **error)
{
	g_autofree char *failure = NULL;

	if (!g_file_get_contents(FAILURE_PATH, &failure, NULL, NULL))
		return true;
	if (request == REQUEST_STOP)
		unlink(FAILURE_PATH);
	return fail(error, "the recording ended early: %s", failure);
}

bool control_ask(enum request request, json_t **answer_ret, GError **error)
{
	STEP("waiting for the collector", 0);
	g_autofree char *acknowledgement = NULL, *text = NULL;
	json_auto_t *answer = NULL;
	const char *failure;
	pid_t pid;
	auto_fd int fd = connect_to_collector(&pid);

	*answer_ret = NULL;
	if (fd < 0)
		return check_last_collector(request, error);

	errno = 0;
	if (!send_text(fd, request_names[request]) || !(acknowledgement = receive_text(fd))) {
		if (errno != EAGAIN) /* It was on its way out. */
			return check_last_collector(request, error);
		return fail(
			error,
			"the collector does not answer; continue it with \"kill -CONT %d\", or kill it",
			pid);
	}

	set_timeout(fd, (struct timeval){});
	text = receive_text(fd);
	answer = text ? json_loads(text, 0, NULL) : NULL;
	if (!answer)
		return fail(error, "the collector died; what it had written can still be reported");
	failure = json_string_value(json_object_get(answer, "error"));
	if (failure)
		return fail(error, "%s", failure);
	*answer_ret = json_incref(answer);
	return true;
}
