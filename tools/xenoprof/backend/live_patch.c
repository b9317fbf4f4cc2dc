// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/live_patch.h"

#include <sys/socket.h>

#include "backend/profiler.h"
#include "host/live_patch.h"
#include "util/file.h"
#include "util/process.h"

/* The live patch cannot stop HVM guests from reading the counters, so they are not the default. */
static const struct source sources[] = {
	NMI_TIMER_SOURCE,
	COUNTERS_SOURCE(SOURCE_ON_REQUEST, "this host has no hardware counters that are free"),
	{}
};

struct live_patch {
	struct profiler profiler;
	struct backend_ops ops;
	bool may_be_loaded;
	int guard_fd; /* Or -1. */

	/* The result of the last attempt to load, kept until unload(). */
	enum presence presence;
	GError *reason;
};

static struct live_patch *live_patch_of(struct backend *backend)
{
	return (struct live_patch *)backend;
}

/*
 * If every xenoprof were killed at once, the payload would stay loaded, and block a vendor's
 * patches.  So a shell waits for a line from us, and runs "clean-up" if the socket closes without
 * one.
 */
static int start_guard(void)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	char *words[] = { "/bin/sh", "-c", "read -r word || exec \"$0\" clean-up", program, NULL };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	g_spawn_async_with_fds("/", words, NULL, 0, leave_session, NULL, NULL, ends[0], -1, -1,
			       NULL);
	close(ends[0]);
	return ends[1];
}

static void dismiss_guard(struct live_patch *live)
{
	if (live->guard_fd >= 0)
		send(live->guard_fd, "\n", 1, MSG_NOSIGNAL);
	close_fd(&live->guard_fd);
}

static enum presence load(struct live_patch *live, GError **error)
{
	static const enum presence presences[] = { [LIVE_PATCH_LOADED] = BACKEND_IS_HERE,
						   [LIVE_PATCH_NOT_WANTED] = BACKEND_IS_ABSENT,
						   [LIVE_PATCH_FAILED] = BACKEND_IS_UNUSABLE };
	struct host *host = live->profiler.host;
	g_autofree char *payload = live_patch_find(host);

	if (payload && live->guard_fd < 0)
		live->guard_fd = start_guard();
	live->may_be_loaded = true;
	return host_detect_profiler(host) ? BACKEND_IS_HERE :
					    presences[live_patch_load(host, error)];
}

static enum presence probe(struct backend *backend, GError **error)
{
	struct live_patch *live = live_patch_of(backend);

	if (!live->reason)
		live->presence = load(live, &live->reason);
	if (live->reason)
		g_propagate_error(error, g_error_copy(live->reason));
	return live->presence;
}

static bool has_source(struct backend *backend, const struct source *source)
{
	struct xenoprof2_pmu pmu = { .state = XENOPROF2_PMU_USABLE };

	if (counts_events(source))
		backend->ops->get_pmu(backend, &pmu);
	return pmu.state == XENOPROF2_PMU_USABLE && profiler_backend.has_source(backend, source);
}

static void unload(struct backend *backend)
{
	struct live_patch *live = live_patch_of(backend);
	g_autoptr(GError) failure = NULL;

	g_clear_error(&live->reason);
	if (live->may_be_loaded && !live_patch_unload(live->profiler.host, &failure))
		g_printerr("%s\n", failure->message);
	live->may_be_loaded = false;
	dismiss_guard(live);
}

static void destroy(struct backend *backend)
{
	unload(backend);
	g_free(backend);
}

struct backend *live_patch_backend_create(struct host *host)
{
	struct live_patch *live = g_new0(struct live_patch, 1);

	live->ops = profiler_backend;
	live->ops.name = "live-patch";
	live->ops.sources = sources;
	live->ops.has_meter = false;
	live->ops.probe = probe;
	live->ops.has_source = has_source;
	live->ops.unload = unload;
	live->ops.destroy = destroy;
	profiler_init(&live->profiler, &live->ops, host);

	/* A recorder that was killed may have left the payload loaded. */
	live->may_be_loaded = true;
	live->guard_fd = -1;
	return &live->profiler.backend;
}
