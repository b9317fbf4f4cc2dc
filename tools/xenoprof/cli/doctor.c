// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"
#include "doctor/needs.h"
#include "doctor/self_test.h"
#include "events/generic.h"
#include "events/pmu.h"
#include "host/live_patch.h"
#include "host/profiler.h"
#include "subscriber/control.h"

static const struct poptOption options[] = { SESSION_OPTIONS, LAST_OPTIONS };

static unsigned int failures;

static void print_check(const char *verdict, const char *title, const char *finding)
{
	printf("%-6s  %-14s  %s\n", verdict, title, finding);
	fflush(stdout);
}

static void print_trial(enum verdict verdict, const char *title, char **finding)
{
	static const char *const words[] = {
		[TRIAL_PASSED] = "ok", [TRIAL_FAILED] = "FAILED", [TRIAL_PUT_OFF] = "busy"
	};

	print_check(words[verdict], title, *finding);
	failures += verdict == TRIAL_FAILED;
	g_clear_pointer(finding, g_free);
}

static void check_counters(struct host *host, const struct xenoprof2_pmu *pmu, const char *source)
{
	g_autofree char *driver = pmu_driver_name(pmu), *capacity = pmu_capacity(pmu);
	g_autoptr(GError) reason = NULL;
	char *finding;

	if (!pmu_check(pmu, true, &reason)) {
		bool is_fault =
			pmu->state == XENOPROF2_PMU_DEAD || pmu->state == XENOPROF2_PMU_USABLE;

		print_check(is_fault ? "FAILED" : "absent", source, reason->message);
		failures += is_fault;
		return;
	}

	finding = g_strdup_printf("%s, %u bits, %s", driver, pmu->width, capacity);
	print_trial(TRIAL_PASSED, "driver", &finding);
	if (pmu_check_private(pmu, &reason))
		print_check("ok", "isolation", "no guest can read the counters");
	else
		print_check("absent", "isolation", reason->message);
	print_trial(try_split(host, source, &finding), source, &finding);
	if (pmu->general_free + (pmu->fixed_free >> 1 & 1) >= 2)
		print_trial(try_two_counters(host, source, &finding), "two counters", &finding);
	else
		print_check("absent", "two counters", "only one is free");
}

static void print_needs(const GArray *needs)
{
	for (size_t i = 0; i < needs->len; i++) {
		const struct need_finding *need = &g_array_index(needs, struct need_finding, i);

		print_check(need->is_met ? "ok" : "absent", need->title, need->text);
	}
}

static void check_source(struct host *host, const struct survey *survey,
			 const struct surveyed_source *source)
{
	char *finding;

	if (source == survey->counters && !survey->lack)
		check_counters(host, &survey->pmu, source->name);
	else if (source->absence)
		print_check("absent", source->name, source->absence);
	else if (source->capabilities >> SEES_OWN_VCPU & 1)
		print_trial(try_split(host, source->name, &finding), source->name, &finding);
	else
		print_trial(try_polling(host, &finding), source->name, &finding);
}

/* Prints how this host is profiled, and how to get more features. */
static void print_profiler_kind(struct host *host, const struct survey *survey)
{
	const struct xenoprof2_pmu *pmu = &survey->pmu;
	g_autofree char *payload = live_patch_find(host), *finding = NULL;

	if (survey->lack) {
		print_check("ok", "way",
			    "an unmodified Xen: no active guests, and no stacks in Xen");
		print_check("absent", "profiler", survey->lack);
		return;
	}

	if (profiler_is_built_in(host)) {
		print_check("ok", "way", "built in, which has every feature");
	} else {
		finding = g_strdup_printf("the live patch %s", payload ?: "that is loaded");
		print_check("ok", "way", finding);
		print_check(
			"absent", "built in",
			"so no \"stat\", and counters only on request; for both, install xenoprof-hypervisor and reboot into it");
		g_free(finding);
	}
	if (!pmu->cpu_khz)
		return;
	finding = g_strdup_printf("CPUs of family 0x%x, model 0x%x, at %u MHz", pmu->family,
				  pmu->model, pmu->cpu_khz / 1000);
	print_check("ok", "profiler", finding);
}

static void check_host(struct host *host, const struct survey *survey)
{
	const struct xenoprof2_pmu *pmu = &survey->pmu;
	g_autoptr(GArray) needs = check_needs(host, !survey->lack, chosen_session().dir);
	struct xenoprof2_info info = {};
	char *finding;

	profiler_get_info(host, &info, NULL);
	print_profiler_kind(host, survey);
	print_needs(needs);
	for (size_t i = 0; i < survey->sources->len; i++)
		check_source(host, survey,
			     &g_array_index(survey->sources, struct surveyed_source, i));
	if (pmu->state == XENOPROF2_PMU_USABLE && info.sources & 1 << XENOPROF2_SOURCE_METER)
		print_trial(try_counting(
				    pmu->general_free + (pmu->fixed_free & 1) >= 2 &&
					    generic_config(find_generic_event("instructions"), pmu),
				    &finding),
			    "stat", &finding);
}

static bool is_idle(void)
{
	json_auto_t *status = control_ask(PACKET_STATUS, NULL, NULL);

	return status && !json_array_size(json_object_get(status, "subscribers"));
}

bool command_doctor(const char **argv, GError **error)
{
	g_autoptr(Connection) connection = NULL; /* Keeps one recorder running for all trials. */
	g_autoptr(Survey) survey = NULL;
	g_autoptr(Host) host = NULL;

	if (!parse_arguments(argv, (struct syntax){ options, "", 0, 0 }, NULL, error) ||
	    !(host = host_open(error)) || !(connection = connection_open(true, error)) ||
	    !(survey = connection_survey(connection, true, error)))
		return false;

	check_host(host, survey);
	if (!profiler_is_built_in(host) && is_idle() && live_patch_is_present(host))
		print_check(
			"absent", "unloading",
			"the live patch is still in Xen, under one that was applied later; revert that, and run this again");
	return !failures ||
	       fail(error,
		    "%u of the checks failed; record with a --source that passed, and report this output",
		    failures);
}
