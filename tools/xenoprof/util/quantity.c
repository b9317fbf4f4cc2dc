// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/quantity.h"

#include "util/text.h"

#define MAX_QUANTITY 1e18

struct unit {
	const char *names; /* With a space around each. */
	double size;
};

static const struct unit size_units[] = { { "  b ", 1 },
					  { " k kb kib ", 0x1p10 },
					  { " m mb mib ", 0x1p20 },
					  { " g gb gib ", 0x1p30 },
					  { " t tb tib ", 0x1p40 },
					  {} };
static const struct unit time_units[] = { { " ms ", 1e-3 },
					  { "  s sec second seconds ", 1 },
					  { " m min minute minutes ", 60 },
					  { " h hour hours ", 3600 },
					  { " d day days ", 86400 },
					  { " w week weeks ", 604800 },
					  {} };

static bool parse_quantity(const char *text, const struct unit *units, double *value_ret)
{
	g_autofree char *lower = g_ascii_strdown(text, -1), *name = NULL;
	char *end;

	*value_ret = g_ascii_strtod(lower, &end);
	if (end == lower || !(*value_ret >= 0) || strchr(g_strstrip(end), ' '))
		return false;
	name = g_strconcat(" ", end, " ", NULL);
	for (; units->names; units++)
		if (strstr(units->names, name))
			return (*value_ret *= units->size) <= MAX_QUANTITY;
	return false;
}

bool parse_size(const char *option, const char *text, uint64_t *bytes_ret, GError **error)
{
	double bytes;

	if (!parse_quantity(text, size_units, &bytes))
		return fail_usage(error, "%s %s is not a size; write it as 500M or 2G", option,
				  text);
	*bytes_ret = bytes;
	return true;
}

bool parse_seconds(const char *text, double *seconds_ret)
{
	return parse_quantity(text, time_units, seconds_ret);
}

bool parse_duration(const char *option, const char *text, double *seconds_ret, GError **error)
{
	return (parse_seconds(text, seconds_ret) && *seconds_ret > 0) ||
	       fail_usage(error, "%s %s is not a length of time; write it as 90s, 15m or 7d",
			  option, text);
}

char *format_duration(double seconds)
{
	if (seconds < 120)
		return g_strdup_printf("%.1f s", seconds);
	if (seconds < 2 * 3600)
		return g_strdup_printf("%.1f min", seconds / 60);
	return seconds < 2 * 86400 ? g_strdup_printf("%.1f h", seconds / 3600) :
				     g_strdup_printf("%.1f days", seconds / 86400);
}
