// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/child.h"
#include "cli/recording.h"

static const struct poptOption options[] = { DURATION_OPTIONS, RECORDING_OPTIONS, LAST_OPTIONS };

static bool run(struct recording *recording, char *const *command, int signals, GError **error)
{
	struct subscriber *subscriber = recording->subscriber;
	pid_t child = 0;

	if (*command && !spawn_child(command, signals, &child, error))
		return false;
	if (!child && !recording->options->request.duration_ns)
		print_message("press Ctrl-C to stop");
	if (!subscriber_run(subscriber, signals, error))
		return false;
	if (child)
		reap_child(*command, child);
	print_totals(subscriber->status);
	return true;
}

bool command_record(const char **argv, GError **error)
{
	const struct syntax syntax = { options, DURATION_USAGE, 0, SIZE_MAX };
	struct session_name session;
	struct recording_options settings = { { "record", .flags = REQUEST_IS_FILE },
					      .name = name_as_given,
					      .announce = announce_sampling,
					      .context = &session };
	g_autoptr(Recording) recording = NULL;
	g_auto(GStrv) command = NULL;
	auto_fd int signals = -1;
	double seconds = 0;

	if (!parse_arguments(argv, syntax, &command, error) ||
	    !read_duration(command, &seconds, error) || !read_request(&settings.request, error))
		return false;
	session = chosen_session();
	settings.request.duration_ns = seconds * NS_PER_SECOND;
	signals = catch_signals();
	recording = recording_start(&settings, signals, error);
	return recording && run(recording, command, signals, error);
}
