// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/catalogue.h"

#include <perfmon/pfmlib.h>

#include "arch/native.h"

/* Xen leaves the model in dom0's CPUID or MIDR, which is all that libpfm4 goes by. */
static bool core_pmu(pfm_pmu_t id, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof(*info) };
	return pfm_initialize() == PFM_SUCCESS && pfm_get_pmu_info(id, info) == PFM_SUCCESS &&
	       info->is_present && info->type == PFM_PMU_TYPE_CORE;
}

static bool event_info(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof(*info) };
	return index >= 0 && pfm_get_event_info(index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

static void add_event(GArray *entries, const pfm_event_info_t *event)
{
	g_array_append_vals(entries, &(struct catalogue_entry){ event->name, event->desc, NULL },
			    1);
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			g_array_append_vals(
				entries,
				&(struct catalogue_entry){ event->name, mask.desc, mask.name }, 1);
	}
}

GArray *catalogue_list(void)
{
	GArray *entries = g_array_new(false, false, sizeof(struct catalogue_entry));
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;

	for (pfm_pmu_t id = 0; id < PFM_PMU_MAX; id++)
		if (core_pmu(id, &pmu))
			for (int i = pmu.first_event; event_info(i, &event);
			     i = pfm_get_event_next(i))
				add_event(entries, &event);
	return entries;
}

const char *catalogue_title(void)
{
	pfm_pmu_info_t pmu;

	for (pfm_pmu_t id = 0; id < PFM_PMU_MAX; id++)
		if (core_pmu(id, &pmu))
			return pmu.desc;
	return NULL;
}

bool catalogue_has(const char *name)
{
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;

	return pfm_initialize() == PFM_SUCCESS && event_info(pfm_find_event(name), &event) &&
	       core_pmu(event.pmu, &pmu);
}

bool catalogue_encode(const char *text, uint64_t *config_ret, GError **error)
{
	uint64_t codes[8];
	pfm_pmu_encode_arg_t encoding = { .codes = codes,
					  .count = G_N_ELEMENTS(codes),
					  .size = sizeof(encoding) };
	int result = pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding);

	if (result != PFM_SUCCESS)
		return fail_usage(error, "event %s: %s; see \"xenoprof list %.*s\"", text,
				  pfm_strerror(result), (int)strcspn(text, ":."), text);
	if (encoding.count > 1)
		return fail(
			error,
			"event %s needs a second register, which Xen does not program; choose another",
			text);
	*config_ret = codes[0] & ~NATIVE_EVENT_CONTROL_BITS;
	return true;
}
