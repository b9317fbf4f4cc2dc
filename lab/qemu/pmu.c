// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The counters.  They are brought up to date whenever anything looks at them,
 * and a timer looks when the next one is due to overflow.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "hw/i386/apic.h"
#include "hw/i386/apic_internal.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"

#include "pmu_internal.h"

#define MSR_X2APIC_LVTPC 0x834

/* An event of neither vendor's: nanoseconds for which NMIs are blocked. */
#define EVENT_IN_NMI 0xfefe

#define for_each_counter(i, pmu) \
	for (uint64_t left = (pmu)->present, i; left && (i = ctz64(left), 1); left &= left - 1)

static APICCommonState *apic_of(const X86PMU *pmu)
{
	return APIC_COMMON(pmu->cpu->apic_state);
}

static unsigned int rate_now(const X86PMU *pmu, unsigned int i)
{
	uint64_t select = pmu->counters[i].select;

	if (pmu->halted || pmu->cpu->pmu_frozen || !(pmu->global_control & BIT_ULL(i)) ||
	    !(select & SELECT_ENABLE) || !(select & (pmu->in_user_mode ? SELECT_USR : SELECT_OS)))
		return 0;
	if ((uint16_t)select == EVENT_IN_NMI)
		return pmu->in_nmi ? 1024 : 0;
	return pmu->vendor->rate(select);
}

static void catch_up(X86PMU *pmu)
{
	int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

	for_each_counter(i, pmu)
	{
		PMUCounter *counter = &pmu->counters[i];
		uint64_t gain = (now - pmu->counted_until) * rate_now(pmu, i) + counter->fraction;

		counter->fraction = gain % 1024;
		counter->value += gain / 1024;
		if (counter->value <= PMU_MASK)
			continue;
		counter->value &= PMU_MASK;
		pmu->global_status |= BIT_ULL(i);
		if (counter->select & SELECT_INT && !pmu->interrupt_at && !pmu->cpu->pmu_mute)
			pmu->interrupt_at = now + pmu->vendor->interrupt_delay_ns;
	}
	pmu->counted_until = now;

	if (pmu->interrupt_at && pmu->interrupt_at <= now) {
		pmu->interrupt_at = 0;
		apic_deliver_pmi(pmu->cpu->apic_state);
		if (pmu->vendor->masks_lvtpc)
			apic_of(pmu)->lvt[APIC_LVT_PERFORM] |= APIC_LVT_MASKED;
	}
}

static void plan(X86PMU *pmu)
{
	int64_t next = pmu->interrupt_at ?: INT64_MAX;

	for_each_counter(i, pmu)
	{
		const PMUCounter *counter = &pmu->counters[i];
		unsigned int rate = rate_now(pmu, i);

		if (rate && counter->select & SELECT_INT)
			next = MIN(next,
				   pmu->counted_until + 1 +
					   (int64_t)(PMU_MASK + 1 - counter->value) * 1024 / rate);
	}
	if (next != INT64_MAX)
		timer_mod_anticipate(pmu->timer, next);
}

static void timer_fired(void *pmu)
{
	catch_up(pmu);
	plan(pmu);
}

/* Returns whether the lock was free, for end_access(). */
static bool begin_access(X86PMU *pmu)
{
	bool take_lock = !qemu_mutex_iothread_locked();

	if (take_lock)
		qemu_mutex_lock_iothread();

	/* Under -icount, only an instruction that may do I/O may read the clock. */
	CPU(pmu->cpu)->can_do_io = 1;
	catch_up(pmu);
	return take_lock;
}

static void end_access(X86PMU *pmu, bool took_lock)
{
	plan(pmu);
	if (took_lock)
		qemu_mutex_unlock_iothread();
}

void x86_pmu_set_halted(CPUX86State *env, bool halted)
{
	X86PMU *pmu = env->pmu;

	if (pmu && pmu->halted != halted) {
		bool took_lock = begin_access(pmu);

		pmu->halted = halted;
		end_access(pmu, took_lock);
	}
}

void x86_pmu_set_in_nmi(CPUX86State *env, bool in_nmi)
{
	X86PMU *pmu = env->pmu;

	if (pmu && pmu->in_nmi != in_nmi) {
		bool took_lock = begin_access(pmu);

		pmu->in_nmi = in_nmi;
		end_access(pmu, took_lock);
	}
}

void x86_pmu_set_cpl(CPUX86State *env, int cpl)
{
	bool took_lock = begin_access(env->pmu);

	env->pmu->in_user_mode = cpl;
	end_access(env->pmu, took_lock);
}

/* Following each change of privilege is slow, so it is done only for counters that care. */
static bool cares_for_cpl(const X86PMU *pmu)
{
	for_each_counter(i, pmu)
	{
		uint64_t select = pmu->counters[i].select;

		if (select & SELECT_ENABLE && !(select & SELECT_USR) != !(select & SELECT_OS))
			return true;
	}
	return false;
}

PMUAccess x86_pmu_msr(CPUX86State *env, uint32_t msr, uint64_t *value, bool write)
{
	X86PMU *pmu = env->pmu;
	uint64_t unused;
	PMUAccess result;
	bool took_lock;

	if (!pmu || pmu->vendor->msr(pmu, msr, &unused, false) == PMU_NOT_MINE)
		return PMU_NOT_MINE;

	took_lock = begin_access(pmu);
	result = pmu->vendor->msr(pmu, msr, value, write);
	pmu->in_user_mode = false;
	env->pmu_cares_for_cpl = cares_for_cpl(pmu);
	end_access(pmu, took_lock);
	return result;
}

bool x86_pmu_rdpmc(CPUX86State *env, uint32_t index, uint64_t *value)
{
	const uint32_t fixed = BIT(30);
	uint32_t i = index & fixed ? index - fixed + PMU_FIRST_FIXED : index;
	X86PMU *pmu = env->pmu;
	bool took_lock;

	if (!pmu || (index & ~fixed) >= PMU_FIRST_FIXED || !(pmu->present & BIT_ULL(i)))
		return false;
	took_lock = begin_access(pmu);
	*value = pmu->counters[i].value;
	end_access(pmu, took_lock);
	return true;
}

uint64_t x86_pmu_peek(CPUX86State *env, uint32_t msr)
{
	uint64_t value = UINT64_MAX;
	X86PMU *pmu = env->pmu;
	bool took_lock;

	if (!pmu)
		return value;
	took_lock = begin_access(pmu);
	if (msr == MSR_X2APIC_LVTPC)
		value = apic_of(pmu)->lvt[APIC_LVT_PERFORM];
	else
		pmu->vendor->msr(pmu, msr, &value, false);
	end_access(pmu, took_lock);
	return value;
}

void x86_pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
	if (env->pmu)
		env->pmu->vendor->cpuid(env->pmu, leaf, subleaf, env->regs);
}

void x86_pmu_reset(CPUX86State *env)
{
	X86PMU *pmu = env->pmu;

	if (!pmu)
		return;
	memset(pmu->counters, 0, sizeof(pmu->counters));
	pmu->global_control = (uint32_t)pmu->present;
	pmu->global_status = pmu->interrupt_at = 0;

	/* Both vendors count instructions with this code. */
	if (pmu->cpu->pmu_firmware)
		pmu->counters[31 - clz32(pmu->present)].select =
			SELECT_ENABLE | SELECT_OS | SELECT_USR | 0xc0;
}

bool x86_pmu_realize(X86CPU *cpu, Error **errp)
{
	const PMUVendor *vendor = IS_INTEL_CPU(&cpu->env) ? &pmu_intel : &pmu_amd;
	X86PMU *pmu;

	if (!cpu->pmu_version)
		return true;
	if (cpu->pmu_version > vendor->max_version) {
		error_setg(errp, "pmu-version is at most %u for this vendor", vendor->max_version);
		return false;
	}

	pmu = cpu->env.pmu = g_new0(X86PMU, 1);
	pmu->cpu = cpu;
	pmu->vendor = vendor;
	pmu->version = cpu->pmu_version;
	pmu->present = vendor->counters(pmu);
	pmu->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, timer_fired, pmu);
	return true;
}
