// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/pmu.h"

#include <errno.h>

char *pmu_driver_name(const struct xenoprof2_pmu *pmu)
{
	if (pmu->driver == XENOPROF2_DRIVER_INTEL)
		return g_strdup_printf("intel v%u", pmu->version);
	if (pmu->driver == XENOPROF2_DRIVER_ARM)
		return g_strdup_printf("arm pmuv%u", pmu->version);
	if (pmu->driver != XENOPROF2_DRIVER_AMD)
		return g_strdup("none");
	return g_strdup(pmu->version == XENOPROF2_AMD_LEGACY   ? "amd legacy" :
			pmu->version == XENOPROF2_AMD_EXTENDED ? "amd core-extension" :
								 "amd perfmon-v2");
}

char *pmu_capacity(const struct xenoprof2_pmu *pmu)
{
	static const char *const fixed[] = { "instructions", "cycles", "ref-cycles" };
	GString *text = g_string_new(NULL);
	const char *joint = ", and fixed ones for ";

	g_string_printf(text, "%u of %u general counters free", pmu->general_free, pmu->general);
	if (pmu->flags & XENOPROF2_PMU_WATCHDOG)
		g_string_append(text, " (the watchdog has one)");
	for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
		if (pmu->fixed_free & 1 << i) {
			g_string_append_printf(text, "%s%s", joint, fixed[i]);
			joint = ", ";
		}
	}
	return g_string_free(text, false);
}

bool pmu_check(const struct xenoprof2_pmu *pmu, bool for_sampling, GError **error)
{
	switch (pmu->state) {
	case XENOPROF2_PMU_USABLE:
		return !for_sampling || !(pmu->flags & XENOPROF2_PMU_NO_NMI) ||
		       fail(error,
			    "the counters count, but raise no %s; \"xenoprof stat\" can still use them",
			    pmu->driver == XENOPROF2_DRIVER_ARM ? "interrupt that Xen can take" :
								  "NMI");
	case XENOPROF2_PMU_TAKEN:
		return fail(
			error,
			"the firmware or the watchdog has all the counters; turn off power monitoring in the firmware, or boot Xen without \"watchdog\"");
	case XENOPROF2_PMU_VPMU:
		if (pmu->driver == XENOPROF2_DRIVER_ARM)
			return fail(
				error,
				"a guest has been given the PMU; restart it without \"vpmu\" in its configuration");
		return fail(
			error,
			"vPMU has the counters; write \"off\" to /sys/hypervisor/pmu/pmu_mode, or boot Xen without \"vpmu\"");
	case XENOPROF2_PMU_DEAD:
		return fail(
			error,
			"the counters look dead: they accept writes, but never count; if Xen runs in a virtual machine, give that machine a PMU");
	default:
		return fail(error,
			    "this host has no hardware counters; the event cpu-clock needs none");
	}
}

bool pmu_check_private(const struct xenoprof2_pmu *pmu, GError **error)
{
	return pmu->flags & XENOPROF2_PMU_PRIVATE ||
	       fail(error,
		    "on this Xen, HVM and PVH guests can read the counters while they run, and learn how busy the others are");
}

void set_counters_error(GError **error, const struct xenoprof2_pmu *pmu, size_t nr_events,
			int result)
{
	g_autofree char *capacity = pmu_capacity(pmu);

	if (result == -ENOSPC)
		set_error(error, ERROR_FAILED,
			  "%zu events do not fit: this host has %s; count fewer at a time",
			  nr_events, capacity);
	else if (result == -ENODEV)
		set_error(error, ERROR_FAILED,
			  "this Xen cannot count for each domain; sample with \"xenoprof record\"");
	else
		set_error(error, ERROR_FAILED,
			  "Xen cannot start the counters: %s; see \"xenoprof doctor\"",
			  g_strerror(-result));
}
