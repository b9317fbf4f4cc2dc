// SPDX-License-Identifier: GPL-2.0-or-later
/* "record" in a guest.  dom0 chooses the source and the rate, so there is little to ask for. */
#include <inttypes.h>

#include "agent/own_view.h"
#include "cli/child.h"
#include "util/file.h"

static const struct poptOption options[] = { DURATION_OPTIONS, SESSION_OPTIONS, LAST_OPTIONS };

bool command_guest_record(const char **argv, GError **error)
{
	const struct syntax syntax = { options, DURATION_USAGE, 0, SIZE_MAX };
	g_autoptr(OwnView) view = NULL;
	g_auto(GStrv) command = NULL;
	auto_fd int signals = -1;
	struct own_totals totals;
	double seconds = 0;
	pid_t child = 0;

	if (!parse_arguments(argv, syntax, &command, error) ||
	    !read_duration(command, &seconds, error))
		return false;
	signals = catch_signals();
	view = own_view_start(chosen_session(), error);
	if (!view || (*command && !spawn_child(command, signals, &child, error)))
		return false;
	print_earlier_session(own_view_draft(view)->earlier_name);
	if (!child && !seconds)
		print_message("press Ctrl-C to stop");

	if (!own_view_run(view, signals, seconds, &totals, error))
		return false;
	if (totals.was_ended)
		print_message("warning: dom0 has ended its recording, and so this one");
	if (child)
		reap_child(*command, child);
	print_message("%" PRIu64 " samples in %.1f s, %" PRIu64 " lost, in %s", totals.samples,
		      totals.elapsed_ns / 1e9, totals.lost, own_view_draft(view)->path);
	return true;
}
