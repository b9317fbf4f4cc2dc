// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's architectural performance monitoring, versions 1 to 5 (SDM volume 3B). */
#include "qemu/osdep.h"

#include "cpu.h"

#include "pmu_internal.h"

#define MSR_FULL_WIDTH_COUNTER0 0x4c1
#define MSR_GLOBAL_STATUS_SET 0x391
#define MSR_GLOBAL_INUSE 0x392

#define MISC_ENABLE_PERFMON BIT_ULL(7)
#define CAPABILITY_FULL_WIDTH BIT_ULL(13)
#define SELECT_ANY_THREAD BIT_ULL(21)

#define MAX_GENERAL 8
#define NR_FIXED 3

static const uint16_t fixed_events[NR_FIXED] = { 0x00c0, 0x003c, 0x013c };

static unsigned int nr_general(const X86PMU *pmu)
{
	bool is_small_core = pmu->cpu->pmu_hybrid && pmu->cpu->apic_id % 2;

	return (pmu->version < 3 ? 2 : pmu->version < 5 ? 4 : 8) >> is_small_core;
}

static bool has_full_width(const X86PMU *pmu)
{
	return pmu->version >= 3;
}

static bool has_any_thread(const X86PMU *pmu)
{
	return pmu->version == 3 || pmu->version == 4;
}

static uint64_t counters(const X86PMU *pmu)
{
	return MAKE_64BIT_MASK(0, nr_general(pmu)) |
	       (pmu->version >= 2 ? MAKE_64BIT_MASK(PMU_FIRST_FIXED, NR_FIXED) : 0);
}

static unsigned int rate(uint64_t select)
{
	switch (select & 0xffff) {
	case 0x003c:
		return RATE_CYCLES;
	case 0x00c0:
		return RATE_INSTRUCTIONS;
	case 0x013c:
		return RATE_REFERENCE_CYCLES;
	case 0x4f2e:
		return RATE_CACHE_REFERENCES;
	case 0x412e:
		return RATE_CACHE_MISSES;
	case 0x00c4:
		return RATE_BRANCHES;
	case 0x00c5:
		return RATE_BRANCH_MISSES;
	}
	return 0;
}

static void cpuid(const X86PMU *pmu, uint32_t leaf, uint32_t subleaf, target_ulong *regs)
{
	if (leaf == 1 && has_full_width(pmu)) {
		regs[R_ECX] |= CPUID_EXT_PDCM;
	} else if (leaf == 7 && !subleaf && pmu->cpu->pmu_hybrid) {
		regs[R_EDX] |= BIT(15);
	} else if (leaf == 0xa) {
		regs[R_EAX] = 7 << 24 | PMU_WIDTH << 16 | nr_general(pmu) << 8 | pmu->version;
		regs[R_EBX] = 0;
		regs[R_ECX] = pmu->version >= 5 ? BIT(NR_FIXED) - 1 : 0;
		regs[R_EDX] = pmu->version >= 2 ? PMU_WIDTH << 5 | NR_FIXED : 0;
		if (pmu->version >= 5)
			regs[R_EDX] |= BIT(15); /* No any-thread. */
	}
}

static PMUAccess fixed_control(X86PMU *pmu, uint64_t *value, bool write)
{
	static const uint64_t meanings[] = { SELECT_OS, SELECT_USR, SELECT_ANY_THREAD, SELECT_INT };
	uint64_t control = 0;

	if (write && *value & ~(has_any_thread(pmu) ? 0xfffULL : 0xbbbULL))
		return PMU_FAULT;

	for (int n = 0; n < NR_FIXED; n++) {
		uint64_t *select = &pmu->counters[PMU_FIRST_FIXED + n].select;

		if (write)
			*select = SELECT_ENABLE | fixed_events[n];
		for (int bit = 0; bit < 4; bit++) {
			if (write && *value >> (4 * n + bit) & 1)
				*select |= meanings[bit];
			control |= !!(*select & meanings[bit]) << (4 * n + bit);
		}
	}
	*value = control;
	return PMU_DONE;
}

static uint64_t in_use(const X86PMU *pmu)
{
	uint64_t used = 0;

	for (int i = 0; i < PMU_SLOTS; i++) {
		uint64_t select = pmu->counters[i].select;

		if (select & (i < PMU_FIRST_FIXED ? 0xff : SELECT_OS | SELECT_USR))
			used |= BIT_ULL(i);
		if (select & SELECT_INT)
			used |= BIT_ULL(63);
	}
	return used;
}

static PMUAccess global_msr(X86PMU *pmu, uint32_t msr, uint64_t *value, bool write)
{
	/* The flags of features that are not modelled can be cleared all the same. */
	uint64_t flags = MAKE_64BIT_MASK(pmu->version >= 4 ? 58 : 62, pmu->version >= 4 ? 6 : 2);
	uint64_t scratch = 0;
	PMUAccess result;

	/* Xen 4.17 reads the global control as it boots, even on version 1, which lacks it. */
	if (pmu->version < (msr >= MSR_GLOBAL_STATUS_SET ? 4 : 2) &&
	    (write || msr != MSR_CORE_PERF_GLOBAL_CTRL))
		return PMU_FAULT;

	switch (msr) {
	case MSR_CORE_PERF_FIXED_CTR_CTRL:
		return fixed_control(pmu, value, write);
	case MSR_CORE_PERF_GLOBAL_CTRL:
		return pmu_register(&pmu->global_control, pmu->present, value, write);
	case MSR_CORE_PERF_GLOBAL_STATUS:
	case MSR_GLOBAL_INUSE:
		scratch = msr == MSR_GLOBAL_INUSE ? in_use(pmu) : pmu->global_status;
		return write ? PMU_FAULT : pmu_register(&scratch, 0, value, false);
	}

	result = pmu_register(&scratch, pmu->present | flags, value, write);
	if (write && msr == MSR_GLOBAL_STATUS_SET)
		pmu->global_status |= scratch;
	else if (write)
		pmu->global_status &= ~scratch;
	return result;
}

static PMUAccess counter_msr(X86PMU *pmu, unsigned int i, uint64_t *value, bool write)
{
	if (!(pmu->present & BIT_ULL(i)))
		return PMU_FAULT;
	return pmu_register(&pmu->counters[i].value, PMU_MASK, value, write);
}

static PMUAccess access_msr(X86PMU *pmu, uint32_t msr, uint64_t *value, bool write)
{
	uint64_t scratch;

	switch (msr) {
	case MSR_IA32_MISC_ENABLE:
		if (write)
			return PMU_NOT_MINE;
		*value = pmu->cpu->env.msr_ia32_misc_enable | MISC_ENABLE_PERFMON;
		return PMU_DONE;
	case MSR_IA32_PERF_CAPABILITIES:
		scratch = CAPABILITY_FULL_WIDTH;
		if (write || !has_full_width(pmu))
			return PMU_FAULT;
		return pmu_register(&scratch, 0, value, false);
	case MSR_P6_EVNTSEL0 ... MSR_P6_EVNTSEL0 + MAX_GENERAL - 1:
		if (msr - MSR_P6_EVNTSEL0 >= nr_general(pmu))
			return PMU_FAULT;
		return pmu_register(&pmu->counters[msr - MSR_P6_EVNTSEL0].select,
				    UINT32_MAX & ~(has_any_thread(pmu) ? 0 : SELECT_ANY_THREAD),
				    value, write);
	case MSR_P6_PERFCTR0 ... MSR_P6_PERFCTR0 + MAX_GENERAL - 1:
		if (write)
			*value = (int64_t)(int32_t)*value & PMU_MASK;
		return counter_msr(pmu, msr - MSR_P6_PERFCTR0, value, write);
	case MSR_FULL_WIDTH_COUNTER0 ... MSR_FULL_WIDTH_COUNTER0 + MAX_GENERAL - 1:
		if (!has_full_width(pmu))
			return PMU_FAULT;
		return counter_msr(pmu, msr - MSR_FULL_WIDTH_COUNTER0, value, write);
	case MSR_CORE_PERF_FIXED_CTR0 ... MSR_CORE_PERF_FIXED_CTR0 + NR_FIXED:
		return counter_msr(pmu, PMU_FIRST_FIXED + msr - MSR_CORE_PERF_FIXED_CTR0, value,
				   write);
	case MSR_CORE_PERF_FIXED_CTR_CTRL ... MSR_GLOBAL_INUSE:
		return global_msr(pmu, msr, value, write);
	}
	return PMU_NOT_MINE;
}

const PMUVendor pmu_intel = {
	.max_version = 5,
	.masks_lvtpc = true,
	.counters = counters,
	.rate = rate,
	.cpuid = cpuid,
	.msr = access_msr,
};
