/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stretch of time, out of one session or several, as a session of its own. */
#ifndef XENOPROF_SESSION_WINDOW_H
#define XENOPROF_SESSION_WINDOW_H

#include "session/reader.h"

struct window {
	double since, until; /* In seconds since 1970. */
};

/* Of the session that is named, or with no name, of those that rotation has made there. */
struct session *session_open_window(struct session_name name, struct window window, GError **error);

#endif
