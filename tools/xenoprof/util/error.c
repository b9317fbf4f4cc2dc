// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/error.h"

#include <errno.h>

#define NO_ROOM g_quark_from_static_string("xenoprof-no-room")

void set_error(GError **error, enum error_code code, const char *format, ...)
{
	va_list args;

	if (!error)
		return;
	va_start(args, format);
	*error = g_error_new_valist(g_quark_from_static_string("xenoprof"), code, format, args);
	va_end(args);
}

static const char *remedy(int number)
{
	switch (number) {
	case ENOSPC:
	case EDQUOT:
		return "free some space, or choose another disk";
	case EFBIG:
		return "raise the limit on file size (ulimit -f)";
	case EACCES:
	case EPERM:
		return "run as its owner or as root";
	case EROFS:
		return "choose a place that is writable";
	case EISDIR:
		return "name a file";
	case EIO:
		return "check the disk";
	default:
		return "check the path";
	}
}

void set_file_error(GError **error, const char *action, const char *path)
{
	bool lacks_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;

	set_error(error, ERROR_FAILED, "cannot %s %s: %s; %s", action, path, g_strerror(errno),
		  remedy(errno));
	if (error && lacks_room)
		(*error)->domain = NO_ROOM;
}

bool is_lack_of_room(const GError *error)
{
	return error->domain == NO_ROOM;
}
