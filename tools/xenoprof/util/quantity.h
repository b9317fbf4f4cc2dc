/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sizes and lengths of time, as people write them.  @option is for the message. */
#ifndef XENOPROF_UTIL_QUANTITY_H
#define XENOPROF_UTIL_QUANTITY_H

#include <stdint.h>

#include "util/error.h"

/* Such as 500M or 2GiB.  Without a unit, bytes. */
bool parse_size(const char *option, const char *text, uint64_t *bytes_ret, GError **error);

/* Such as 90s, 15m or "2 days".  Without a unit, seconds. */
bool parse_duration(const char *option, const char *text, double *seconds_ret, GError **error);

/* Like parse_duration(), but also accepts 0. */
bool parse_seconds(const char *text, double *seconds_ret);

/* In the unit that suits it, such as "3.5 min". */
char *format_duration(double seconds);

#endif
