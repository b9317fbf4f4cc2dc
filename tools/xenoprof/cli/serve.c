// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cli/child.h"
#include "cli/recording.h"
#include "export/pprof.h"
#include "account/overrides.h"
#include "serve/monitor.h"
#include "serve/server.h"
#include "util/file.h"
#include "util/text.h"

#define DEFAULT_ADDRESS "127.0.0.1:6060"
#define MAX_TOKEN_FILE 4096

static char *address, *token_path;

static const struct poptOption options[] = {
	{ "listen", 0, POPT_ARG_STRING, &address, 0,
	  "where to listen; any address but loopback needs a token (" DEFAULT_ADDRESS ")",
	  "ADDRESS:PORT" },
	{ "token-file", 0, POPT_ARG_STRING, &token_path, 0,
	  "serve any client that has the token in this file, and no other", "FILE" },
	RECORDING_OPTIONS,
	LAST_OPTIONS
};

static char *read_token(GError **error)
{
	g_autoptr(GBytes) bytes = read_file(token_path, MAX_TOKEN_FILE, error);
	char *token;

	if (!bytes)
		return NULL;
	token = decode_text(g_bytes_get_data(bytes, NULL),
			    MIN(g_bytes_get_size(bytes), MAX_TOKEN_FILE));
	if (!token)
		return fail_null(error, "%s is not text; write the token into it", token_path);
	return g_strstrip(token);
}

static GBytes *encode(struct session *session, GError **error)
{
	g_autoptr(SymbolChoices) symbols = load_symbol_choices(false, error);
	const struct filter all = {};
	const struct account_options settings = {
		.filter = &all, .symbols = symbols, .with_stacks = true, .details = PPROF_DETAILS
	};
	g_autoptr(Account) account = NULL;
	size_t size;
	char *data;
	FILE *out;

	if (!symbols || !apply_symbol_choices(session, symbols, error) ||
	    !(account = account_create(session, &settings, error)))
		return NULL;
	out = open_memstream(&data, &size);
	write_pprof(out, account, true);
	fclose(out);
	return g_bytes_new_with_free_func(data, size, free, data);
}

static GBytes *take_profile(const struct request *request, unsigned int seconds, int signals,
			    GError **error)
{
	g_autofree char *name = g_strdup_printf("serve-%d", getpid()), *path = NULL;
	struct session_name scratch = { RUN_DIR, name };
	struct recording_options settings = { *request, name_as_given, announce_sampling,
					      &scratch };
	g_autoptr(Session) session = NULL;
	struct recording *recording;

	settings.request.flags |= REQUEST_IS_SPARSE;
	settings.request.duration_ns = seconds * NS_PER_SECOND;
	recording = recording_start(&settings, signals, error);
	if (recording && subscriber_run(recording->subscriber, signals, error))
		session = session_open(scratch, error);
	g_clear_pointer(&recording, recording_destroy);
	if ((path = store_find(scratch, NULL)))
		unlink(path);
	return session ? encode(session, error) : NULL;
}

bool command_serve(const char **argv, GError **error)
{
	struct request request = { "serve",
				   .flags = REQUEST_AWAITS_DOMAINS | REQUEST_ENDS_WITH_SOURCE };
	g_autoptr(Monitor) monitor = NULL;
	g_autoptr(Server) server = NULL;
	g_autofree char *token = NULL;
	auto_fd int signals = -1;

	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error) ||
	    !read_request(&request, error) || (token_path && !(token = read_token(error))))
		return false;
	signals = catch_signals();
	monitor = monitor_create(&request);
	server = server_start(
		&(struct server_options){ address ?: DEFAULT_ADDRESS, token, monitor }, error);
	if (!server)
		return false;
	print_message("serving " PROFILE_ROUTE " and " METRICS_ROUTE " on port %u",
		      server_port(server));

	for (unsigned int seconds; (seconds = server_next_wish(server, signals));) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(GBytes) profile = take_profile(&request, seconds, signals, &failure);

		if (failure)
			print_message("warning: %s", failure->message);
		server_deliver(server, profile, failure);
	}
	monitor_stop(monitor);
	return true;
}
