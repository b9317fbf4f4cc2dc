// SPDX-License-Identifier: GPL-2.0-or-later
/* Windows as people write them, at a time and in a zone that the test chooses. */
#include <criterion/criterion.h>

#include "util/moment.h"

#define HOUR (3600 * NS_PER_SECOND)

static bool try_window(const char *now_text, const char *since, const char *until,
		       struct window *window)
{
	g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Europe/Berlin");
	g_autoptr(GDateTime) now = g_date_time_new_from_iso8601(now_text, zone);

	cr_assert(zone && now);
	return parse_window((struct moment_text){ "--since", since },
			    (struct moment_text){ "--until", until }, now, window, NULL);
}

static void assert_clock(struct moment moment, const char *expected, const char *text)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(expected, NULL);

	cr_assert(moment.kind == MOMENT_CLOCK &&
			  moment.ns == g_date_time_to_unix(time) * NS_PER_SECOND +
					       g_date_time_get_microsecond(time) * 1000,
		  "%s is not %s", text, expected);
}

Test(moment, readings_of_the_clock)
{
	static const char *const cases[][2] = {
		{ "8:05", "2026-03-10T07:05:00Z" },
		{ " 08:05:30.25 ", "2026-03-10T07:05:30.25Z" },
		{ "Yesterday", "2026-03-08T23:00:00Z" },
		{ "today", "2026-03-09T23:00:00Z" },
		{ "yesterday 23:00", "2026-03-09T22:00:00Z" },
		{ "2026-07-01", "2026-06-30T22:00:00Z" },
		{ "2026-03-01t15:10:00z", "2026-03-01T15:10:00Z" },
		{ "20260301T151000Z", "2026-03-01T15:10:00Z" },
		{ "2026-03-01 15:10 +02:00", "2026-03-01T13:10:00Z" },
		{ "2026-03-01 15:10-0330", "2026-03-01T18:40:00Z" },
		{ "2026-03-01 15:10 UTC+2", "2026-03-01T13:10:00Z" },
		{ "2026-03-01 15:10:00 CET", "2026-03-01T14:10:00Z" },
		{ "07:00 utc", "2026-03-10T07:00:00Z" },
		{ "yesterday 12:00 America/Los_Angeles", "2026-03-09T19:00:00Z" },
		{ "@1800000000.5", "2027-01-15T08:00:00.5Z" },
	};
	struct window window;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		cr_assert(try_window("2026-03-10T09:00:00", cases[i][0], NULL, &window), "%s",
			  cases[i][0]);
		assert_clock(window.since, cases[i][1], cases[i][0]);
	}
}

Test(moment, times_of_day_make_the_latest_window_that_has_begun)
{
	static const char *const cases[][5] = {
		{ "2026-03-10T09:00:00", "23:00", "01:00", "2026-03-09T22:00:00Z",
		  "2026-03-10T00:00:00Z" },
		{ "2026-03-10T00:30:00", "23:00", "01:00", "2026-03-09T22:00:00Z",
		  "2026-03-10T00:00:00Z" },
		{ "2026-03-10T09:00:00", "08:00", "17:00", "2026-03-10T07:00:00Z",
		  "2026-03-10T16:00:00Z" },
		{ "2026-03-10T09:00:00", "22:00", "23:00", "2026-03-09T21:00:00Z",
		  "2026-03-09T22:00:00Z" },
		/* In this night the clocks went forward. */
		{ "2026-03-29T09:00:00", "23:00", "04:00", "2026-03-28T22:00:00Z",
		  "2026-03-29T02:00:00Z" },
	};
	struct window window;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		cr_assert(try_window(cases[i][0], cases[i][1], cases[i][2], &window));
		assert_clock(window.since, cases[i][3], cases[i][1]);
		assert_clock(window.until, cases[i][4], cases[i][2]);
	}
}

Test(moment, lengths_of_time)
{
	static const struct {
		const char *text;
		struct moment moment;
	} cases[] = {
		{ "2 Hours ago", { MOMENT_AGO, 2 * HOUR } },
		{ "-1h30m", { MOMENT_AGO, 3 * HOUR / 2 } },
		{ "now", { MOMENT_AGO, 0 } },
		{ "+0", { MOMENT_OFFSET, 0 } },
		{ "+2.5", { MOMENT_OFFSET, 5 * NS_PER_SECOND / 2 } },
		{ "+250ms", { MOMENT_OFFSET, NS_PER_SECOND / 4 } },
		{ "+1h 30min", { MOMENT_OFFSET, 3 * HOUR / 2 } },
		{ "+1:30", { MOMENT_OFFSET, 90 * NS_PER_SECOND } },
	};
	struct window window;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		cr_assert(try_window("2026-03-10T09:00:00", cases[i].text, NULL, &window) &&
				  window.since.kind == cases[i].moment.kind &&
				  window.since.ns == cases[i].moment.ns,
			  "%s", cases[i].text);
}

Test(moment, invalid_moments_are_refused)
{
	static const char *const texts[] = { "",
					     "teatime",
					     "12",
					     "25:00",
					     "2026-02-30",
					     "+",
					     "+-1",
					     "@",
					     "8:00 Mars/Olympus",
					     "8:00 xyz",
					     "\xff",
					     "ago",
					     "0001-01-01 1:1" };
	struct window window;

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		cr_assert_not(try_window("2026-03-10T09:00:00", texts[i], NULL, &window), "%s",
			      texts[i]);
	cr_assert_not(try_window("2026-03-10T09:00:00", "+5", "+5", &window));
	cr_assert_not(try_window("2026-03-10T09:00:00", "1h ago", "07:00", &window));
}
