// SPDX-License-Identifier: GPL-2.0-or-later
/* How -e parses each of its forms, on CPUs that the lab does not have. */
#include <criterion/criterion.h>

#include "events/spec.h"

static const struct xenoprof2_pmu intel = { .driver = XENOPROF2_DRIVER_INTEL,
					    .config_mask = 0xff84ffff,
					    .missing_events = 1 << 3 };
static const struct xenoprof2_pmu zen = { .driver = XENOPROF2_DRIVER_AMD,
					  .family = 0x1a,
					  .config_mask = 0xfff84ffff };

static GArray *parse(const char *text, const struct xenoprof2_pmu *pmu, GError **error)
{
	return parse_events((char *[]){ (char *)text, NULL }, pmu, error);
}

Test(events, each_form_gives_the_vendors_code)
{
	static const struct {
		const char *text, *name;
		const struct xenoprof2_pmu *pmu;
		uint64_t config, period;
	} cases[] = {
		{ "Cycles", "cycles", &intel, 0x3c, 0 },
		{ " cpu-cycles ", "cycles", &zen, 0x76, 0 },
		{ "cache-misses", "cache-misses", &zen, 0x964, 0 },
		{ "CPU_CLK_UNHALTED:100000:0:1:1", "CPU_CLK_UNHALTED", &intel, 0x3c, 100000 },
		{ "cpu_clk_unhalted:6000:1", "cpu_clk_unhalted/config=0x13c/", &intel, 0x13c,
		  6000 },
		{ "LLC_MISSES:6000:0x41:0:1", "LLC_MISSES:u", &intel, 0x412e, 6000 },
		{ "branches:0x1000:kh", "branches:kh", &zen, 0xc2, 4096 },
		{ "R01C2", "R01C2", &intel, 0x1c2, 0 },
		{ "cycles/period=5000/u", "cycles:u", &intel, 0x3c, 5000 },
		{ "cpu/event=0x1c0,umask=3,inv,cmask=2/", "r1028003c0", &zen, 0x1028003c0, 0 },
		{ "cache-references", "cache-references", &intel, 0, 0 },
		{ "skl::br_misp_retired.near_call:7000", "skl::br_misp_retired.near_call", &intel,
		  0x2c5, 7000 },
	};

	g_setenv("LIBPFM_FORCE_PMU", "skl", true);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(GArray) events = parse(cases[i].text, cases[i].pmu, &error);

		cr_assert_not_null(events, "%s", error ? error->message : "");
		cr_expect_str_eq(event_at(events, 0)->name, cases[i].name);
		cr_expect_eq(event_at(events, 0)->config, cases[i].config, "%s", cases[i].text);
		cr_expect_eq(event_at(events, 0)->period, cases[i].period, "%s", cases[i].text);
		cr_expect_eq(event_at(events, 0)->is_supported, cases[i].config != 0);
	}
}

Test(events, each_mistake_gets_its_reason)
{
	static const char *const cases[][2] = {
		{ "", "no name" },
		{ "cycles,", "no name" },
		{ "instrutcions", "nearest are instructions" },
		{ "cycles:499", "500 or more" },
		{ "cycles:99999999999999", "too long" },
		{ "cycles:9000:256", "\"256\" is not valid" },
		{ "cycles:9000:0:0:0", "every mode" },
		{ "cycles:9000:0:1:1:1", "is not valid" },
		{ "cycles:ppp", "is not valid" },
		{ "cycles:often", "is not valid" },
		{ "cycles/period=9000", "malformed" },
		{ "cpu/colour=3/", "the terms are" },
		{ "cycles,CYCLES", "twice" },
		{ "r100000076", "does not allow" },
		{ "cpu-clock:u", "no modes" },
		{ "offcore_response_0:any_request:any_response", "second register" },
	};

	g_setenv("LIBPFM_FORCE_PMU", "skl", true);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		cr_assert_null(parse(cases[i][0], &intel, &error), "%s", cases[i][0]);
		cr_expect_not_null(strstr(error->message, cases[i][1]), "%s", error->message);
	}
}

Test(events, no_text_gives_bits_that_are_not_allowed)
{
	static const char *const pieces[] = { "cycles", "cpu",	 "r",  "ff", "0x", "1",
					      "9000",	":",	 "::", "/",  ",",  "=",
					      "event",	"cmask", "u",  ".",  " " };
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	int accepted = 0;

	for (int i = 0; i < 3000; i++) {
		g_autoptr(GString) text = g_string_new(pieces[i % 3]);
		g_autoptr(GArray) events = NULL;

		for (int n = g_rand_int_range(random, 0, 6); n; n--)
			g_string_append(text,
					pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
		events = parse(text->str, &intel, NULL);
		for (size_t e = 0; events && e < events->len; e++, accepted++)
			cr_assert_eq(event_at(events, e)->config & ~intel.config_mask, 0, "%s",
				     text->str);
	}
	cr_assert_gt(accepted, 100);
}
