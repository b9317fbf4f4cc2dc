// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/child.h"
#include "cli/recording.h"

static const struct poptOption options[] = { DURATION_OPTIONS, RECORDING_OPTIONS, LAST_OPTIONS };

bool command_record(const char **argv, GError **error)
{
	const struct syntax syntax = { options, DURATION_USAGE, 0, SIZE_MAX };
	g_autoptr(Recording) recording = NULL;
	g_auto(GStrv) command = NULL;
	json_auto_t *status = NULL;
	double seconds = 0;
	pid_t child = 0;

	if (!parse_arguments(argv, syntax, &command, error) ||
	    !read_duration(command, &seconds, error))
		return false;

	recording = recording_start(seconds, error);
	if (!recording || (*command && !spawn_child(command, &child, error)))
		return false;
	if (!child && !seconds)
		print_message("press Ctrl-C to stop");

	if (!recorder_run(recording->recorder, recording->signals, seconds, error))
		return false;
	if (child)
		reap_child(*command, child);
	status = recorder_status(recording->recorder);
	if (recorder_changed_source(recording->recorder))
		print_status_warnings(status);
	print_totals(status);
	return true;
}
