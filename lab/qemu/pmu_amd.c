// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD's core performance counters (APM volume 2, chapter 13). */
#include "qemu/osdep.h"

#include "cpu.h"

#include "pmu_internal.h"

enum { LEGACY = 1, CORE_EXTENSION, PERFMON_V2 };

#define MSR_LEGACY_SELECT0 0xc0010000
#define MSR_LEGACY_COUNTER0 0xc0010004
#define MSR_CORE_SELECT0 0xc0010200
#define MSR_GLOBAL_STATUS 0xc0000300
#define MSR_GLOBAL_CONTROL 0xc0000301
#define MSR_GLOBAL_STATUS_CLEAR 0xc0000302

#define NR_LEGACY 4
#define NR_CORE 6

/* All but bits 21, 36 to 39, and those above 41. */
#define SELECT_WRITABLE 0x30fffdfffffULL

static uint64_t counters(const X86PMU *pmu)
{
	return MAKE_64BIT_MASK(0, pmu->version == LEGACY ? NR_LEGACY : NR_CORE);
}

static unsigned int rate(uint64_t select)
{
	switch (select & 0xf000000ffULL) {
	case 0x76:
		return RATE_CYCLES;
	case 0xc0:
		return RATE_INSTRUCTIONS;
	case 0xc2:
		return RATE_BRANCHES;
	case 0xc3:
		return RATE_BRANCH_MISSES;
	case 0x60: /* Zen's code, and then that of the families before. */
	case 0x7d:
		return RATE_CACHE_REFERENCES;
	case 0x64:
	case 0x7e:
		return RATE_CACHE_MISSES;
	}
	return 0;
}

static void cpuid(const X86PMU *pmu, uint32_t leaf, uint32_t subleaf, target_ulong *regs)
{
	if (leaf == 0x80000001 && pmu->version >= CORE_EXTENSION) {
		regs[R_ECX] |= CPUID_EXT3_PERFCORE;
	} else if (leaf == 0x80000000 && pmu->version == PERFMON_V2) {
		regs[R_EAX] = MAX(regs[R_EAX], 0x80000022);
	} else if (leaf > pmu->cpu->env.cpuid_xlevel && leaf <= 0x80000022 &&
		   pmu->version == PERFMON_V2) {
		regs[R_EAX] = leaf == 0x80000022;
		regs[R_EBX] = leaf == 0x80000022 ? NR_CORE : 0;
		regs[R_ECX] = regs[R_EDX] = 0;
	}
}

static PMUAccess pair_msr(PMUCounter *counter, bool is_select, uint64_t *value, bool write)
{
	if (is_select)
		return pmu_register(&counter->select, SELECT_WRITABLE, value, write);

	/* A counter drops the bits above its width, which Xen's watchdog relies on. */
	if (write)
		*value &= PMU_MASK;
	return pmu_register(&counter->value, PMU_MASK, value, write);
}

static PMUAccess global_msr(X86PMU *pmu, uint32_t msr, uint64_t *value, bool write)
{
	uint64_t cleared = 0;
	PMUAccess result;

	if (msr == MSR_GLOBAL_CONTROL)
		return pmu_register(&pmu->global_control, pmu->present, value, write);
	if (msr == MSR_GLOBAL_STATUS)
		return write ? PMU_FAULT : pmu_register(&pmu->global_status, 0, value, false);

	/* Bit 58 is that of the branch records, which are not modelled. */
	result = pmu_register(&cleared, pmu->present | BIT_ULL(58), value, write);
	if (write)
		pmu->global_status &= ~cleared;
	return result;
}

static PMUAccess access_msr(X86PMU *pmu, uint32_t msr, uint64_t *value, bool write)
{
	switch (msr) {
	case MSR_LEGACY_SELECT0 ... MSR_LEGACY_COUNTER0 + NR_LEGACY - 1:
		return pair_msr(&pmu->counters[msr % NR_LEGACY], msr < MSR_LEGACY_COUNTER0, value,
				write);
	case MSR_CORE_SELECT0 ... MSR_CORE_SELECT0 + 2 * NR_CORE - 1:
		if (pmu->version < CORE_EXTENSION)
			return PMU_FAULT;
		return pair_msr(&pmu->counters[(msr - MSR_CORE_SELECT0) / 2], msr % 2 == 0, value,
				write);
	case MSR_GLOBAL_STATUS ... MSR_GLOBAL_STATUS_CLEAR:
		return pmu->version < PERFMON_V2 ? PMU_FAULT : global_msr(pmu, msr, value, write);
	}
	return PMU_NOT_MINE;
}

const PMUVendor pmu_amd = {
	.max_version = PERFMON_V2,
	.interrupt_delay_ns = 20000,
	.counters = counters,
	.rate = rate,
	.cpuid = cpuid,
	.msr = access_msr,
};
