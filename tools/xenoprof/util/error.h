/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A function that can fail returns false or NULL and sets a GError.  The message
 * is one line, "cause; remedy", and the command line prints it once.
 */
#ifndef XENOPROF_UTIL_ERROR_H
#define XENOPROF_UTIL_ERROR_H

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

enum error_code {
	ERROR_FAILED = 1, /* The values are exit statuses. */
	ERROR_USAGE = 2,
};

void set_error(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define fail(error, ...) (set_error(error, ERROR_FAILED, __VA_ARGS__), false)
#define fail_null(error, ...) (set_error(error, ERROR_FAILED, __VA_ARGS__), NULL)
#define fail_usage(error, ...) (set_error(error, ERROR_USAGE, __VA_ARGS__), false)

/* "cannot ACTION PATH: reason; remedy", with the remedy that suits errno. */
void set_file_error(GError **error, const char *action, const char *path);

#define fail_file(error, action, path) (set_file_error(error, action, path), false)

/* Whether a file failed for want of space, or at the limit on its size. */
bool is_lack_of_room(const GError *error);

#endif
