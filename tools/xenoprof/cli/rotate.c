// SPDX-License-Identifier: GPL-2.0-or-later
/* Recording without end, into one session after another. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/resource.h>

#include "cli/child.h"
#include "cli/recording.h"
#include "session/series.h"
#include "util/file.h"
#include "util/quantity.h"

#define DEFAULT_EVERY "15m"
#define DEFAULT_AGE "7d"

/* Enough for a week of a busy CPU at the default rate, with the quarter that is kept free. */
#define DEFAULT_MIB_PER_CPU 256
#define MIN_DEFAULT_SIZE (1ULL << 30)

#define MIN_ROOM (2 << 20)
#define MIN_SIZE (4 * MIN_ROOM)
#define RETRY_MS 10000

/* A session records the wall clock only at its start, so a larger step begins a new session. */
#define MAX_CLOCK_STEP_US G_USEC_PER_SEC

static char *every_text, *size_text, *age_text;

static const struct poptOption options[] = {
	{ "every", 0, POPT_ARG_STRING, &every_text, 0,
	  "begin a new session this often (" DEFAULT_EVERY ")", "TIME" },
	{ "max-size", 0, POPT_ARG_STRING, &size_text, 0,
	  "the most space for all sessions together (" G_STRINGIFY(
		  DEFAULT_MIB_PER_CPU) "M for each CPU, and at least 1G)",
	  "SIZE" },
	{ "max-age", 0, POPT_ARG_STRING, &age_text, 0,
	  "delete sessions that are older than this (" DEFAULT_AGE ")", "TIME" },
	RECORDING_OPTIONS,
	LAST_OPTIONS
};

struct rotation {
	struct recording_options settings;
	struct series series;
	double every;
	struct recording *recording; /* NULL while waiting to retry after a failure. */
	bool is_short_of_room, has_worked;
	json_t *announced; /* The status that was last announced, or NULL. */

	/* The current session. */
	char *name;
	uint64_t max_bytes;
	int64_t due_us; /* When to cut the session; 0 once it has been cut. */
	int64_t clock_offset_us;
};

static bool read_options(struct rotation *rotation, GError **error)
{
	struct series_limits *limits = &rotation->series.limits;

	if (!parse_duration("--every", every_text ?: DEFAULT_EVERY, &rotation->every, error) ||
	    !parse_duration("--max-age", age_text ?: DEFAULT_AGE, &limits->max_seconds, error) ||
	    (size_text && !parse_size("--max-size", size_text, &limits->max_bytes, error)))
		return false;
	if (size_text && limits->max_bytes < MIN_SIZE)
		return fail_usage(error,
				  "--max-size %s has no room for the symbols; give %dM or more",
				  size_text, MIN_SIZE >> 20);
	return read_request(&rotation->settings.request, error);
}

static int64_t read_clock_offset_us(void)
{
	return g_get_real_time() - g_get_monotonic_time();
}

static void limit_file_size(uint64_t bytes)
{
	struct rlimit limit;

	getrlimit(RLIMIT_FSIZE, &limit);
	limit.rlim_cur = MIN(bytes & ~(uint64_t)UINT16_MAX, limit.rlim_max);
	setrlimit(RLIMIT_FSIZE, &limit);
}

/* A session is cut at half of its allowed size, and RLIMIT_FSIZE stops one that keeps growing. */
static bool name_session(void *context, struct session_info *info, struct session_name *name_ret,
			 GError **error)
{
	struct rotation *rotation = context;
	struct series *series = &rotation->series;
	struct series_room room;

	if (!size_text)
		series->limits.max_bytes =
			MAX(info->cpus * DEFAULT_MIB_PER_CPU << 20, MIN_DEFAULT_SIZE);
	room = series_make_room(
		series, rotation->recording ? g_hash_table_size(rotation->recording->names) : 0,
		read_clocks());
	if ((rotation->is_short_of_room = room.bytes < MIN_ROOM))
		return fail(error, "the disk of %s is nearly full; free some of it", series->dir);

	/* The limit also applies to the previous session, which is still being completed. */
	limit_file_size(
		MAX(room.bytes,
		    rotation->recording ? recording_bytes(rotation->recording) + MIN_ROOM / 2 : 0));

	g_free(rotation->name);
	rotation->name = series_next_name(series->dir);
	rotation->max_bytes = room.bytes / 2;
	rotation->due_us = g_get_monotonic_time() + rotation->every * G_USEC_PER_SEC;
	rotation->clock_offset_us = read_clock_offset_us();
	info->series_name = g_strdup(rotation->name);
	info->series_number = room.number;
	*name_ret = (struct session_name){ series->dir, rotation->name };
	return true;
}

/* Announces only changes, so as not to fill a log. */
static void announce(void *context, const json_t *status)
{
	struct rotation *rotation = context;

	if (json_equal(json_object_get(status, "source"),
		       json_object_get(rotation->announced, "source")) &&
	    json_equal(json_object_get(status, "warnings"),
		       json_object_get(rotation->announced, "warnings")))
		return;
	json_decref(rotation->announced);
	rotation->announced = json_deep_copy(status);
	announce_sampling(NULL, status);
}

/* Returns how long the caller may wait, in ms, or -1 for no limit. */
static int cut_if_due(struct rotation *rotation)
{
	int64_t left_us = rotation->due_us - g_get_monotonic_time();

	if (!rotation->due_us)
		return -1;
	if (left_us > 0 && recording_bytes(rotation->recording) < rotation->max_bytes &&
	    llabs(read_clock_offset_us() - rotation->clock_offset_us) < MAX_CLOCK_STEP_US)
		return MIN(left_us / 1000 + 1, INT_MAX);
	subscriber_cut(rotation->recording->subscriber);
	rotation->due_us = 0;
	return -1;
}

/*
 * One subscription serves all sessions.  Returns how long to wait before subscribing again, in ms.
 */
static int subscribe_and_rotate(struct rotation *rotation, int signals, GError **error)
{
	struct recording *recording = recording_start(&rotation->settings, signals, error);
	struct subscriber *subscriber;
	int wait_ms;

	if (!recording)
		return RETRY_MS;
	rotation->recording = recording;
	rotation->has_worked = true;
	subscriber = recording->subscriber;
	while (!subscriber->has_ended && !*error)
		subscriber_step(subscriber, signals, cut_if_due(rotation), error);

	wait_ms = !*error || is_worth_resubscribing(subscriber) ? 0 : RETRY_MS;
	g_clear_pointer(&rotation->recording, recording_destroy);
	g_clear_pointer(&rotation->announced, json_decref);
	return wait_ms;
}

/* Retries after any failure once recording has worked, and always after a full disk. */
static bool rotate(struct rotation *rotation, int signals, GError **error)
{
	for (;;) {
		g_autoptr(GError) failure = NULL;
		int wait_ms = subscribe_and_rotate(rotation, signals, &failure);

		if (failure && !rotation->has_worked && !rotation->is_short_of_room &&
		    !is_lack_of_room(failure)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
		if (failure)
			print_message("warning: %s", failure->message);
		if (poll(&(struct pollfd){ .fd = signals, .events = POLLIN }, 1, wait_ms) > 0)
			return true;
		rotation->settings.request.flags |= REQUEST_AWAITS_DOMAINS;
	}
}

/*
 * flock() is taken: any process that names a session in the directory uses it.  A directory allows
 * only read locks, so take one and ask whether a write lock would conflict.
 */
static bool is_only_rotation(int dir)
{
	struct flock ours = { .l_type = F_RDLCK }, other = { .l_type = F_WRLCK };

	return fcntl(dir, F_OFD_SETLK, &ours) || fcntl(dir, F_OFD_GETLK, &other) ||
	       other.l_type == F_UNLCK;
}

bool command_rotate(const char **argv, GError **error)
{
	struct rotation rotation = {
		.settings = { { "rotate", .flags = REQUEST_IS_FILE | REQUEST_IS_SPARSE,
				.rate = BACKGROUND_RATE },
			      name_session,
			      announce,
			      &rotation },
	};
	auto_fd int signals = -1, lock = -1;
	const char *dir;
	bool ok;

	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error) ||
	    !read_options(&rotation, error))
		return false;
	rotation.series.dir = dir = chosen_session().dir;
	g_mkdir_with_parents(dir, 0700);
	lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0)
		return fail_file(error, "open", dir);
	if (!is_only_rotation(lock))
		return fail(
			error,
			"another rotation is writing in %s; end it, or choose another --session-dir",
			dir);

	signals = catch_signals();
	ok = rotate(&rotation, signals, error);
	series_deinit(&rotation.series);
	g_free(rotation.name);
	return ok;
}
