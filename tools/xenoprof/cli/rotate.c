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
#define DEFAULT_SIZE "1G"
#define DEFAULT_AGE "7d"

/* The symbols of a few kernels take about this much in each session. */
#define MIN_ROOM (2 << 20)
#define MIN_SIZE (4 * MIN_ROOM)
#define RETRY_MS 10000

static char *every_text, *size_text, *age_text;

static const struct poptOption options[] = {
	{ "every", 0, POPT_ARG_STRING, &every_text, 0,
	  "begin a new session this often (" DEFAULT_EVERY ")", "TIME" },
	{ "max-size", 0, POPT_ARG_STRING, &size_text, 0,
	  "of all of them together (" DEFAULT_SIZE ")", "SIZE" },
	{ "max-age", 0, POPT_ARG_STRING, &age_text, 0,
	  "delete those that are older (" DEFAULT_AGE ")", "TIME" },
	RECORDING_OPTIONS,
	LAST_OPTIONS
};

static bool read_options(double *every, struct series_limits *limits, GError **error)
{
	return parse_duration("--every", every_text ?: DEFAULT_EVERY, every, error) &&
	       parse_duration("--max-age", age_text ?: DEFAULT_AGE, &limits->max_seconds, error) &&
	       parse_size("--max-size", size_text ?: DEFAULT_SIZE, &limits->max_bytes, error) &&
	       (limits->max_bytes >= MIN_SIZE ||
		fail_usage(error, "--max-size %s has no room for the symbols; give %dM or more",
			   size_text, MIN_SIZE >> 20));
}

/* The session ends at half of its room, and the limit on files stops whatever goes on growing. */
static bool record_one(const char *dir, double seconds, struct series_room room, bool is_first,
		       bool *is_stopped, GError **error)
{
	g_autofree char *name = series_next_name(dir);
	g_autoptr(Recording) recording = NULL;
	struct rlimit limit;
	bool is_good;

	if (room.bytes < MIN_ROOM)
		return fail(error, "the disk of %s is nearly full; free some of it", dir);
	getrlimit(RLIMIT_FSIZE, &limit);
	limit.rlim_cur = MIN(room.bytes & ~(uint64_t)UINT16_MAX, limit.rlim_max);
	setrlimit(RLIMIT_FSIZE, &limit);

	recording = recording_start_as(&(struct recorder_options){ .session = { dir, name },
								   .series_number = room.number,
								   .awaits_domains = !is_first,
								   .ends_with_source = true,
								   .max_bytes = room.bytes / 2 },
				       seconds, error);
	if (!recording)
		return false;
	is_good = recorder_run(recording->recorder, recording->signals, seconds, error);
	*is_stopped = recorder_was_told_to_stop(recording->recorder);
	return is_good;
}

/* Not with flock(), which whoever names a session there takes.  A directory has only read locks. */
static bool is_only_rotation(int dir)
{
	struct flock ours = { .l_type = F_RDLCK }, other = { .l_type = F_WRLCK };

	return fcntl(dir, F_OFD_SETLK, &ours) || fcntl(dir, F_OFD_GETLK, &other) ||
	       other.l_type == F_UNLCK;
}

bool command_rotate(const char **argv, GError **error)
{
	auto_fd int signals = -1, lock = -1;
	struct series_limits limits;
	bool is_stopped = false;
	const char *dir;
	double every;

	if (!parse_arguments(argv, (struct syntax){ options, "[OPTION...]", 0, 0 }, NULL, error) ||
	    !read_options(&every, &limits, error))
		return false;
	dir = chosen_session().dir;
	g_mkdir_with_parents(dir, 0700);
	lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0)
		return fail_file(error, "open", dir);
	if (!is_only_rotation(lock))
		return fail(
			error,
			"another rotation is writing in %s; end it with \"xenoprof stop\", or kill it",
			dir);

	signals = catch_signals();
	for (bool is_first = true; !is_stopped; is_first = false) {
		struct series_room room = series_make_room(dir, limits, read_clocks());
		g_autoptr(GError) trouble = NULL;

		/* Once it has worked, any trouble is waited out; a full disk always is. */
		if (!record_one(dir, every, room, is_first, &is_stopped, &trouble) && is_first &&
		    room.bytes >= MIN_ROOM && !is_lack_of_room(trouble)) {
			g_propagate_error(error, g_steal_pointer(&trouble));
			return false;
		}
		if (trouble)
			print_message("warning: %s", trouble->message);
		is_stopped |= poll(&(struct pollfd){ .fd = signals, .events = POLLIN }, 1,
				   trouble && !is_stopped ? RETRY_MS : 0) > 0;
	}
	return true;
}
