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
static const struct unit time_units[] = {
	{ "  s sec second seconds ", 1 }, { " m min minute minutes ", 60 },
	{ " h hour hours ", 3600 },	  { " d day days ", 86400 },
	{ " w week weeks ", 604800 },	  {}
};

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
		return fail_usage(error, "%s %s is no size; write it as 500M or 2G", option, text);
	*bytes_ret = bytes;
	return true;
}

bool parse_duration(const char *option, const char *text, double *seconds_ret, GError **error)
{
	return (parse_quantity(text, time_units, seconds_ret) && *seconds_ret > 0) ||
	       fail_usage(error, "%s %s is no length of time; write it as 90s, 15m or 7d", option,
			  text);
}

/* Fills in what ISO 8601 demands and people leave out. */
static GDateTime *parse_date(const char *text, GDateTime *now)
{
	g_autofree char *today = g_date_time_format(now, "%F"), *dated = NULL, *whole = NULL;
	g_autoptr(GRegex) no_seconds = g_regex_new("[T ](\\d\\d:\\d\\d)(?!:)", 0, 0, NULL);
	const char *colon = strchr(text, ':');

	if (!colon)
		dated = g_strconcat(text, " 00:00", NULL);
	else if (colon - text <= 2)
		dated = g_strconcat(today, colon - text == 1 ? " 0" : " ", text, NULL);
	whole = g_regex_replace(no_seconds, dated ?: text, -1, 0, "T\\1:00", 0, NULL);
	return g_date_time_new_from_iso8601(whole, g_date_time_get_timezone(now));
}

bool parse_moment(const char *option, const char *text, double *moment_ret, GError **error)
{
	g_autofree char *plain = g_strstrip(g_ascii_strup(text, -1));
	g_autoptr(GDateTime) now = g_date_time_new_now_local(), date = NULL;
	double ago = 0;

	if (*plain == '@' && parse_quantity(plain + 1, time_units, moment_ret))
		return true;
	if (g_str_has_suffix(plain, " AGO"))
		plain[strlen(plain) - strlen(" AGO")] = '\0';

	if (!strcmp(plain, "NOW") || (*plain && g_ascii_isalpha(plain[strlen(plain) - 1]) &&
				      parse_quantity(plain + (*plain == '-'), time_units, &ago))) {
		*moment_ret = g_get_real_time() / 1e6 - ago;
		return true;
	}
	if (!g_utf8_validate(plain, -1, NULL) || !(date = parse_date(plain, now)))
		return fail_usage(
			error,
			"%s %s is no moment; write it as 14:30, \"2026-03-01 14:30\" or \"2h ago\"",
			option, text);
	*moment_ret = g_date_time_to_unix(date);
	return true;
}
