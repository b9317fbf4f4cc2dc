/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Performance counters for TCG.  docs/lab.md says what is modelled. */
#ifndef I386_TCG_PMU_H
#define I386_TCG_PMU_H

typedef enum { PMU_NOT_MINE, PMU_DONE, PMU_FAULT } PMUAccess;

bool x86_pmu_realize(X86CPU *cpu, Error **errp);
void x86_pmu_reset(CPUX86State *env);
void x86_pmu_set_halted(CPUX86State *env, bool halted);

/* Amends the registers that CPUID has just filled.  @arg is what EBX held. */
void x86_pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf, uint32_t arg);
bool x86_pmu_rdpmc(CPUX86State *env, uint32_t index, uint64_t *value);
PMUAccess x86_pmu_msr(CPUX86State *env, uint32_t msr, uint64_t *value, bool write);

#endif
