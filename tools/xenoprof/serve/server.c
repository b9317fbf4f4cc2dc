// SPDX-License-Identifier: GPL-2.0-or-later
#include "serve/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "serve/deadlines.h"
#include "serve/monitor.h"
#include "serve/peer.h"
#include "util/file.h"
#include "util/text.h"

#define DEFAULT_SECONDS 30
#define MAX_SECONDS 300
#define MAX_CLIENTS 64
#define MAX_REQUEST_BYTES 16384
#define ASKING_SECONDS 10
#define READING_SECONDS 60
#define MIN_TOKEN_LENGTH 16
#define LOOPBACK_NET 127

struct server {
	struct MHD_Daemon *daemon;
	struct deadlines *deadlines;
	struct monitor *monitor;
	char *token_digest;
	int request_fd;

	GMutex lock; /* Protects all below. */
	GCond delivered;
	unsigned int requested_seconds; /* 0 unless a client waits. */
	uint64_t deliveries;
	GBytes *profile;
	char *failure;
	bool is_stopping;
};

static void release_bytes(void *bytes)
{
	g_bytes_unref(bytes);
}

/* Takes ownership of @body. */
static enum MHD_Result reply(struct MHD_Connection *connection, unsigned int status,
			     const char *type, GBytes *body)
{
	struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
		g_bytes_get_size(body), (void *)g_bytes_get_data(body, NULL), release_bytes, body);
	enum MHD_Result result;

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, "X-Go-Pprof",
				"1"); /* Then pprof shows the text of an error. */
	if (status == MHD_HTTP_UNAUTHORIZED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status,
			      const char *reason)
{
	g_autofree char *safe = escape_for_terminal(reason);
	char *line = g_strconcat(safe, "\n", NULL);

	return reply(connection, status, "text/plain; charset=utf-8",
		     g_bytes_new_take(line, strlen(line)));
}

/*
 * Compares digests, so that timing reveals nothing of the token.  Accepts the token as a password
 * too, since pprof can send nothing else.
 */
static bool has_token(const struct server *server, struct MHD_Connection *connection)
{
	const char *header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
							 MHD_HTTP_HEADER_AUTHORIZATION);
	g_autofree char *digest = NULL;
	char *password = NULL, *user = MHD_basic_auth_get_username_password(connection, &password);
	const char *token =
		header && !g_ascii_strncasecmp(header, "Bearer ", 7) ? header + 7 : password;

	digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token ?: "", -1);
	MHD_free(user);
	MHD_free(password);
	return !strcmp(digest, server->token_digest);
}

/* Guards against DNS rebinding: a web page can point a name of its own at loopback. */
static bool is_for_loopback(struct MHD_Connection *connection)
{
	const char *host =
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);

	return !host || g_regex_match_simple("^(localhost|127[.0-9]+|\\[::1\\])(:\\d+)?$", host,
					     G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_from_own_user(struct MHD_Connection *connection)
{
	int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	uid_t uid;

	return find_peer_uid(fd, &uid) && (!uid || uid == geteuid());
}

static enum MHD_Result await_metrics(struct server *server, struct MHD_Connection *connection)
{
	g_autoptr(GError) failure = NULL;
	char *text;

	deadlines_set(server->deadlines, connection, READING_SECONDS);
	if (!(text = monitor_scrape(server->monitor, &failure)))
		return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, failure->message);
	return reply(connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
		     g_bytes_new_take(text, strlen(text)));
}

static enum MHD_Result await_profile(struct server *server, struct MHD_Connection *connection,
				     unsigned int seconds)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);

	deadlines_set(server->deadlines, connection, 0);
	if (!server->requested_seconds) {
		server->requested_seconds = seconds;
		eventfd_write(server->request_fd, 1);
	}
	for (uint64_t before = server->deliveries;
	     server->deliveries == before && !server->is_stopping;)
		g_cond_wait(&server->delivered, &server->lock);
	deadlines_set(server->deadlines, connection, READING_SECONDS);

	if (server->profile && !server->is_stopping)
		return reply(connection, MHD_HTTP_OK, "application/octet-stream",
			     g_bytes_ref(server->profile));
	return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
		      server->failure ?: "the server is stopping; try again later");
}

static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *url,
			      const char *method, G_GNUC_UNUSED const char *version,
			      G_GNUC_UNUSED const char *body, G_GNUC_UNUSED size_t *body_size,
			      G_GNUC_UNUSED void **state)
{
	const char *text =
		MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds");
	uint64_t seconds = DEFAULT_SECONDS;
	struct server *server = data;

	if (server->token_digest && !has_token(server, connection))
		return refuse(
			connection, MHD_HTTP_UNAUTHORIZED,
			"the token is missing or wrong; send it as a bearer token, or as the password");
	if (!server->token_digest && !is_for_loopback(connection))
		return refuse(
			connection, MHD_HTTP_FORBIDDEN,
			"without a token only localhost is served; use that host name, or give the server --token-file");
	if (!server->token_digest && !is_from_own_user(connection))
		return refuse(
			connection, MHD_HTTP_FORBIDDEN,
			"without a token only root and the server's own user are served; give the server --token-file");
	if (strcmp(url, PROFILE_ROUTE) && strcmp(url, METRICS_ROUTE))
		return refuse(connection, MHD_HTTP_NOT_FOUND,
			      "no such page; ask for " PROFILE_ROUTE
			      "?seconds=10, or " METRICS_ROUTE);
	if (strcmp(method, MHD_HTTP_METHOD_GET))
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
			      "this can only be fetched; use GET");
	if (!strcmp(url, METRICS_ROUTE))
		return await_metrics(server, connection);
	if (text && !g_ascii_string_to_unsigned(text, 10, 1, MAX_SECONDS, &seconds, NULL))
		return refuse(connection, MHD_HTTP_BAD_REQUEST,
			      "that many seconds are not possible; ask for 1 to " G_STRINGIFY(
				      MAX_SECONDS));
	return await_profile(server, connection, seconds);
}

static void on_connection(void *data, struct MHD_Connection *connection, G_GNUC_UNUSED void **state,
			  enum MHD_ConnectionNotificationCode what)
{
	deadlines_set(((struct server *)data)->deadlines, connection,
		      what == MHD_CONNECTION_NOTIFY_STARTED ? ASKING_SECONDS : 0);
}

static bool is_loopback(const struct addrinfo *address)
{
	if (address->ai_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(
			&((const struct sockaddr_in6 *)address->ai_addr)->sin6_addr);
	return ntohl(((const struct sockaddr_in *)address->ai_addr)->sin_addr.s_addr) >> 24 ==
	       LOOPBACK_NET;
}

static bool resolve(const char *text, struct addrinfo **address_ret, GError **error)
{
	const struct addrinfo wanted = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV | AI_PASSIVE,
					 .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
	g_autofree char *host = colon ? g_strndup(text, colon - text) : g_strdup("localhost");

	g_strstrip(g_strdelimit(host, "[]", ' '));
	if (g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL) &&
	    !getaddrinfo(!strcmp(host, "localhost") ? "127.0.0.1" :
			 *host			    ? host :
						      NULL,
			 port, &wanted, address_ret))
		return true;
	return fail_usage(error,
			  "--listen %s names no address; write it as 127.0.0.1:6060 or [::]:6060",
			  text);
}

static int open_listener(const struct server_options *options, GError **error)
{
	struct addrinfo *address;
	auto_fd int fd = -1;

	if (!resolve(options->address, &address, error))
		return -1;
	if (!options->token && !is_loopback(address))
		set_error(error, ERROR_USAGE,
			  "profiles show every tenant, so %s needs a token; give --token-file FILE",
			  options->address);
	else if ((fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) <
			 0 ||
		 setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
		 bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, SOMAXCONN))
		set_error(error, ERROR_FAILED, "cannot listen on %s: %s; choose another --listen",
			  options->address, g_strerror(errno));
	freeaddrinfo(address);
	return *error ? -1 : g_steal_fd(&fd);
}

struct server *server_start(const struct server_options *options, GError **error)
{
	g_autoptr(Server) server = NULL;
	int listener;

	if (options->token && strlen(options->token) < MIN_TOKEN_LENGTH)
		return fail_null(error, "the token is easy to guess; use %d characters or more",
				 MIN_TOKEN_LENGTH);
	if ((listener = open_listener(options, error)) < 0)
		return NULL;

	server = g_new0(struct server, 1);
	server->token_digest = options->token ? g_compute_checksum_for_string(G_CHECKSUM_SHA256,
									      options->token, -1) :
						NULL;
	server->monitor = options->monitor;
	server->request_fd = eventfd(0, EFD_CLOEXEC);
	server->deadlines = deadlines_create();
	server->daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, answer,
		server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
		MAX_CLIENTS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_REQUEST_BYTES,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_END);
	if (!server->daemon)
		return fail_null(
			error, "cannot start the server: %s; see whether the host is out of memory",
			g_strerror(errno));
	return g_steal_pointer(&server);
}

void server_stop(struct server *server)
{
	g_mutex_lock(&server->lock);
	server->is_stopping = true;
	g_cond_broadcast(&server->delivered);
	g_mutex_unlock(&server->lock);
	g_clear_pointer(&server->daemon, MHD_stop_daemon);

	deadlines_destroy(server->deadlines);
	close(server->request_fd);
	g_bytes_unref(server->profile);
	g_free(server->failure);
	g_free(server->token_digest);
	g_free(server);
}

unsigned int server_port(const struct server *server)
{
	return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

unsigned int server_next_wish(struct server *server, int stop_fd)
{
	struct pollfd fds[] = { { .fd = stop_fd, .events = POLLIN },
				{ .fd = server->request_fd, .events = POLLIN } };
	g_autoptr(GMutexLocker) locker = NULL;
	eventfd_t count;

	if (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) < 0 || fds[0].revents)
		return 0;
	eventfd_read(server->request_fd, &count);
	locker = g_mutex_locker_new(&server->lock);
	return server->requested_seconds;
}

void server_deliver(struct server *server, GBytes *profile, const GError *failure)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);

	g_bytes_unref(server->profile);
	g_free(server->failure);
	server->profile = profile ? g_bytes_ref(profile) : NULL;
	server->failure = failure ? g_strdup(failure->message) : NULL;
	server->requested_seconds = 0;
	server->deliveries++;
	g_cond_broadcast(&server->delivered);
}
