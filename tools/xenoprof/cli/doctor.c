// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"
#include "record/claim.h"
#include "record/meter.h"
#include "record/needs.h"
#include "record/self_test.h"

#define COUNT_FOR_US 300000
#define MIN_GHZ 0.1
#define MAX_GHZ 10
#define MIN_IPC 0.01
#define MAX_IPC 10

static const struct poptOption options[] = { SESSION_OPTIONS, LAST_OPTIONS };

static unsigned int failures;

static void print_check(const char *verdict, const char *title, const char *finding)
{
	printf("%-6s  %-14s  %s\n", verdict, title, finding);
	fflush(stdout);
}

static void judge(bool passed, const char *title, char **finding)
{
	print_check(passed ? "ok" : "FAILED", title, *finding);
	failures += !passed;
	g_clear_pointer(finding, g_free);
}

static void check_counters(struct host *host, const struct xenoprof2_pmu *pmu)
{
	g_autofree char *driver = pmu_driver_name(pmu), *capacity = pmu_capacity(pmu);
	g_autoptr(GError) reason = NULL;
	char *finding;

	if (!pmu_check(pmu, true, &reason)) {
		bool is_fault =
			pmu->state == XENOPROF2_PMU_DEAD || pmu->state == XENOPROF2_PMU_USABLE;

		print_check(is_fault ? "FAILED" : "absent", "counters", reason->message);
		failures += is_fault;
		return;
	}

	finding = g_strdup_printf("%s, %u bits, %s", driver, pmu->width, capacity);
	judge(true, "driver", &finding);
	if (pmu_check_private(pmu, &reason))
		print_check("ok", "isolation", "no guest can read the counters");
	else
		print_check("absent", "isolation", reason->message);
	judge(try_split(host, "counters", &finding), "counters", &finding);
	if (pmu->general_free + (pmu->fixed_free >> 1 & 1) >= 2)
		judge(try_two_counters(host, &finding), "two counters", &finding);
	else
		print_check("absent", "two counters", "only one is free");
}

static void check_timer(struct host *host, const struct xenoprof2_info *info, const char *name,
			uint32_t id, const char *absence)
{
	char *finding;

	if (info->sources & 1 << id)
		judge(try_split(host, name, &finding), name, &finding);
	else
		print_check("absent", name, absence);
}

/* In order: the clock, cycles and, if there is a second counter, instructions. */
static bool try_counting(bool with_instructions, char **finding_ret)
{
	char *events[] = { CLOCK_EVENT, "cycles", with_instructions ? "instructions" : NULL, NULL };
	g_autoptr(GError) error = NULL;
	g_autoptr(Meter) meter = meter_start(events, NULL, &error);
	int64_t deadline = g_get_monotonic_time() + COUNT_FOR_US;
	const struct reading *reading;
	double ghz, ipc;

	while (meter && g_get_monotonic_time() < deadline)
		continue;
	reading = meter ? meter_read(meter, &error) : NULL;
	if (!reading) {
		*finding_ret = g_strdup(error->message);
		return false;
	}

	ghz = (double)reading->total.counts[1] / MAX(reading->total.counts[0], 1);
	ipc = (double)reading->total.counts[2] / MAX(reading->total.counts[1], 1);
	if (with_instructions)
		*finding_ret = g_strdup_printf("%.2f GHz while awake, %.2f instructions a cycle",
					       ghz, ipc);
	else
		*finding_ret = g_strdup_printf("%.2f GHz while awake", ghz);
	return ghz > MIN_GHZ && ghz < MAX_GHZ &&
	       (!with_instructions || (ipc > MIN_IPC && ipc < MAX_IPC));
}

static void print_needs(const GArray *needs)
{
	for (size_t i = 0; i < needs->len; i++) {
		const struct need_finding *need = &g_array_index(needs, struct need_finding, i);

		print_check(need->is_met ? "ok" : "absent", need->title, need->text);
	}
}

static void check_stock(struct host *host)
{
	struct xenoprof2_pmu pmu;
	char *finding;

	profiler_get_pmu(host, &pmu);
	if (pmu.state == XENOPROF2_PMU_USABLE)
		judge(try_split(host, "classic", &finding), "classic", &finding);
	else
		print_check("absent", "classic",
			    "this Xen's old xenoprof is missing, or cannot use this CPU");
	judge(try_polling(host, &finding), "poll", &finding);
}

static void check_profiler(struct host **host, const struct xenoprof2_info *info)
{
	struct xenoprof2_pmu pmu;
	char *finding;

	profiler_get_pmu(*host, &pmu);
	finding = g_strdup_printf("ABI version %u, %u CPUs of family 0x%x, model 0x%x, at %u MHz",
				  info->abi_version, info->online_cpus, pmu.family, pmu.model,
				  pmu.cpu_khz / 1000);
	judge(true, "profiler", &finding);
	check_counters(*host, &pmu);
	check_timer(*host, info, "nmi-timer", XENOPROF2_SOURCE_NMI_TIMER, "it needs two CPUs");
	check_timer(*host, info, "timer", XENOPROF2_SOURCE_TIMER, "this Xen lacks it");
	g_clear_pointer(host, host_close);
	if (pmu.state == XENOPROF2_PMU_USABLE && info->sources & 1 << XENOPROF2_SOURCE_METER)
		judge(try_counting(pmu.general_free + (pmu.fixed_free & 1) >= 2, &finding), "stat",
		      &finding);
}

bool command_doctor(const char **argv, GError **error)
{
	g_autoptr(GArray) needs = NULL;
	g_autoptr(Host) host = NULL;
	struct xenoprof2_info info;

	if (!parse_arguments(argv, (struct syntax){ options, "", 0, 0 }, NULL, error))
		return false;
	if (!(host = host_open(error)) ||
	    !source_choose_xen(host, &(struct source_options){ .wanted = "auto" }, error) ||
	    !claim_profiler(host, error) || !profiler_get_info(host, &info, error))
		return false;

	print_needs(needs = check_needs(host, chosen_session().dir));
	if (profiler_is_stock(host))
		check_stock(host);
	else
		check_profiler(&host, &info);
	return !failures ||
	       fail(error,
		    "%u of the checks failed; record with a --source that passed, and report this output",
		    failures);
}
