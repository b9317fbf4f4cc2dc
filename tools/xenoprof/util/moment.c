// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/moment.h"

#include <math.h>
#include <stdlib.h>

#include "util/quantity.h"

#define CLOCK_PATTERN                                                         \
	"^(?<day>today|yesterday|\\d{4}-?\\d\\d-?\\d\\d)?[ t]*"               \
	"(?<time>\\d\\d?:\\d\\d(?::\\d\\d)?|\\d{6})?(?<fraction>[.,]\\d+)? *" \
	"(?<zone>[+-][\\d:]+|[a-z][\\w/+-]*)?$"

/* A reading of the wall clock. */
struct reading {
	GDateTime *time;
	bool has_day; /* If false, time has today's date until parse_window() chooses the day. */
};

static void reading_clear(struct reading *reading)
{
	g_clear_pointer(&reading->time, g_date_time_unref);
}

static int64_t to_ns(double seconds)
{
	seconds = CLAMP(seconds, 0, MAX_MOMENT_NS / NS_PER_SECOND);

	/* A double cannot hold a time since 1970 to the nanosecond. */
	return (int64_t)seconds * NS_PER_SECOND + llround((seconds - floor(seconds)) * 1e6) * 1000;
}

static int64_t clock_ns(GDateTime *time)
{
	return to_ns(g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6);
}

/* Such as "90", "2 hours", "1h30m" or "1:30:00". */
static bool parse_length(const char *text, double *seconds_ret)
{
	bool has_colons = strchr(text, ':');
	g_autoptr(GRegex) joint = g_regex_new("([a-z]) *(\\d)", 0, 0, NULL);
	g_autofree char *apart = g_regex_replace(joint, text, -1, 0, "\\1:\\2", 0, NULL);
	g_auto(GStrv) parts = g_strsplit(apart, ":", -1);
	double seconds;

	*seconds_ret = 0;
	for (char **part = parts; *part; part++) {
		if (!parse_seconds(*part, &seconds))
			return false;
		*seconds_ret = *seconds_ret * (has_colons ? 60 : 1) + seconds;
	}
	return *parts;
}

static bool parse_relative(const char *text, struct moment *moment)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);
	double seconds = 0;

	if (g_str_has_suffix(lower, " ago"))
		lower[strlen(lower) - strlen(" ago")] = '\0';

	if (*lower == '@' && parse_seconds(lower + 1, &seconds))
		moment->kind = MOMENT_CLOCK;
	else if (*lower == '+' && parse_length(lower + 1, &seconds))
		moment->kind = MOMENT_OFFSET;
	else if (!strcmp(lower, "now") ||
		 (*lower && g_ascii_isalpha(lower[strlen(lower) - 1]) && !strchr(lower, ':') &&
		  parse_length(lower + (*lower == '-'), &seconds)))
		moment->kind = MOMENT_AGO;
	moment->ns = to_ns(seconds);
	return moment->kind;
}

/* The empty name is the local zone. */
static GTimeZone *find_zone(const char *name, GDateTime *now)
{
	g_autofree char *upper = g_ascii_strup(name, -1);
	bool is_utc = g_str_has_prefix(upper, "UTC") || g_str_has_prefix(upper, "GMT");

	if (!*name)
		return g_time_zone_ref(g_date_time_get_timezone(now));
	/* A report's header shows the local zone by this abbreviation. */
	if (!strcmp(upper, g_date_time_get_timezone_abbreviation(now)))
		return g_time_zone_new_offset(g_date_time_get_utc_offset(now) / G_USEC_PER_SEC);

	/* To POSIX, UTC+2 is west of Greenwich, which nobody means. */
	if (is_utc)
		return g_time_zone_new_identifier(upper[3] ? upper + 3 : "Z");
	return g_time_zone_new_identifier(strchr(name, '/') ? name : upper);
}

static char *named_group(const GMatchInfo *match, const char *name)
{
	return g_match_info_fetch_named(match, name) ?: g_strdup("");
}

/* Fills in what ISO 8601 demands and people leave out. */
static bool parse_reading(const char *text, GDateTime *now, struct reading *reading)
{
	g_autoptr(GRegex) pattern = g_regex_new(CLOCK_PATTERN, G_REGEX_CASELESS, 0, NULL);
	g_autofree char *day = NULL, *time = NULL, *fraction = NULL, *name = NULL, *whole = NULL;
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GTimeZone) zone = NULL;
	const char *colon;

	if (!g_regex_match(pattern, text, 0, &match))
		return false;
	day = named_group(match, "day");
	time = named_group(match, "time");
	fraction = named_group(match, "fraction");
	name = named_group(match, "zone");
	reading->has_day = *day;
	if ((!*day && !*time) || !(zone = find_zone(name, now)))
		return false;

	if (!g_ascii_isdigit(*day)) {
		g_autoptr(GDateTime) today = g_date_time_to_timezone(now, zone);
		g_autoptr(GDateTime) meant =
			g_date_time_add_days(today, g_ascii_tolower(*day) == 'y' ? -1 : 0);

		g_free(day);
		day = g_date_time_format(meant, "%F");
	}
	colon = strchr(time, ':');
	whole = g_strconcat(day, colon == time + 1 ? "T0" : "T", *time ? time : "00:00:00",
			    colon && colon == strrchr(time, ':') ? ":00" : "", fraction, NULL);
	return (reading->time = g_date_time_new_from_iso8601(whole, zone));
}

static bool parse_moment(struct moment_text given, GDateTime *now, struct moment *moment,
			 struct reading *reading, GError **error)
{
	g_autofree char *text = given.text ? g_strstrip(g_utf8_make_valid(given.text, -1)) : NULL;

	if (!text || parse_relative(text, moment))
		return true;
	if (!parse_reading(text, now, reading))
		return fail_usage(
			error,
			"%s %s is not a time; write it as 14:30, \"yesterday 14:30\", \"2026-03-01 14:30\", \"2h ago\" or +90s, and a zone as Europe/Paris or +01:00",
			given.option, given.text);
	*moment = (struct moment){ MOMENT_CLOCK, clock_ns(reading->time) };
	return true;
}

/* By the calendar, since a day need not have 24 hours. */
static void go_back_a_day(struct moment *moment, const struct reading *reading)
{
	g_autoptr(GDateTime) earlier = g_date_time_add_days(reading->time, -1);

	moment->ns = clock_ns(earlier);
}

static bool is_in_order(struct window window, int64_t now_ns)
{
	const struct moment since = window.since, until = window.until;

	if (!since.kind || !until.kind ||
	    (since.kind == MOMENT_OFFSET) != (until.kind == MOMENT_OFFSET))
		return true;
	return (since.kind == MOMENT_AGO ? now_ns - since.ns : since.ns) <
	       (until.kind == MOMENT_AGO ? now_ns - until.ns : until.ns);
}

bool parse_window(struct moment_text since, struct moment_text until, GDateTime *now,
		  struct window *window, GError **error)
{
	__attribute__((cleanup(reading_clear))) struct reading first = {}, last = {};
	bool is_last_undated;

	*window = (struct window){};
	if (!parse_moment(since, now, &window->since, &first, error) ||
	    !parse_moment(until, now, &window->until, &last, error))
		return false;

	/* Times without a day get the latest day on which the window has already begun. */
	is_last_undated = last.time && !last.has_day;
	if (first.time && !first.has_day) {
		if (is_last_undated && window->since.ns > window->until.ns) {
			go_back_a_day(&window->since, &first);
		} else if (window->since.ns > clock_ns(now)) {
			go_back_a_day(&window->since, &first);
			if (is_last_undated)
				go_back_a_day(&window->until, &last);
		}
	}
	return is_in_order(*window, clock_ns(now)) ||
	       fail_usage(error, "%s %s is not after %s %s; give a start that comes before the end",
			  until.option, until.text, since.option, since.text);
}

char *format_moment(int64_t clock_ns, const char *format)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_local(CLAMP(clock_ns, 0, MAX_MOMENT_NS) / NS_PER_SECOND);

	return g_date_time_format(time, format);
}
