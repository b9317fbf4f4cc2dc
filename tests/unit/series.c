// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of a rotation's sessions are old, when the wall clock cannot be trusted. */
#include <criterion/criterion.h>
#include <glib/gstdio.h>

#include "session/records.h"
#include "session/series.h"

#define HOUR (3600 * NS_PER_SECOND)
#define DAY (24 * HOUR)
#define TODAY (20000 * DAY)

static char *directory;

static void set_up(void)
{
	directory = g_dir_make_tmp(NULL, NULL);
}

static void make_room(struct series_limits limits, struct clocks now)
{
	struct series series = { directory, limits };

	series_make_room(&series, 0, now);
	series_deinit(&series);
}

static void tear_down(void)
{
	make_room((struct series_limits){}, read_clocks());
	g_rmdir(directory);
	g_free(directory);
}

TestSuite(series, .init = set_up, .fini = tear_down);

/* Adds a session of one hour. */
static void add_member(uint64_t number, struct clocks start)
{
	g_autofree char *name = g_strdup_printf("auto-%" PRIu64, 100 - number);
	g_autoptr(Writer) writer = writer_create((struct session_name){ directory, name }, NULL);
	g_autoptr(Stream) stream = stream_create(writer_sink(writer));

	put_info(stream, &(struct session_info){ .source = "timer",
						 .started_ns = start.wall_ns,
						 .boot_id = (char *)start.boot_id,
						 .uptime_ns = start.uptime_ns,
						 .series_name = name,
						 .series_number = number });
	put_clock(stream, (struct flush_clock){ .sampled_ns = HOUR, .time_ns = HOUR });
	put_end(stream);
	cr_assert(writer_publish(writer, NULL));
}

/* The number of the oldest session that a limit of a day leaves, or 0. */
static uint64_t oldest_left(struct clocks now)
{
	g_autoptr(GPtrArray) members = NULL;

	make_room((struct series_limits){ 1 << 30, DAY / 1e9 }, now);
	members = series_list(directory);
	return members->len ? ((struct series_member *)members->pdata[0])->info.series_number : 0;
}

Test(series, within_a_boot_the_wall_clock_does_not_matter)
{
	add_member(1, (struct clocks){ "a", 0, TODAY });
	add_member(2, (struct clocks){ "a", HOUR, TODAY - 30 * DAY });
	cr_assert_eq(oldest_left((struct clocks){ "a", 2 * HOUR, TODAY + 365 * DAY, true }), 1);
	cr_assert_eq(oldest_left((struct clocks){ "a", DAY + 3 * HOUR / 2, 0 }), 2);
	cr_assert_eq(oldest_left((struct clocks){ "a", DAY + 3 * HOUR, 0 }), 0);
}

Test(series, after_a_reboot_only_a_synchronized_clock_or_the_uptime_ages_sessions)
{
	add_member(1, (struct clocks){ "a", 0, TODAY });
	add_member(2, (struct clocks){ "a", 10 * HOUR, TODAY + 10 * HOUR });
	cr_assert_eq(oldest_left((struct clocks){ "b", HOUR, TODAY + 365 * DAY }), 1);
	cr_assert_eq(oldest_left((struct clocks){ "b", 15 * HOUR, TODAY + 365 * DAY }), 2);
	cr_assert_eq(oldest_left((struct clocks){ "b", HOUR, TODAY + 2 * DAY, true }), 0);
}

Test(series, sessions_without_a_boot_id_age_by_what_was_recorded_after_them)
{
	add_member(1, (struct clocks){ NULL, 0, TODAY });
	add_member(2, (struct clocks){ "a", 100 * DAY, TODAY + HOUR });
	cr_assert_eq(oldest_left((struct clocks){ "a", 100 * DAY + 2 * HOUR, TODAY + DAY * 9 }), 1);
	cr_assert_eq(oldest_left((struct clocks){ "a", 101 * DAY + HOUR / 2, TODAY }), 2);
}
