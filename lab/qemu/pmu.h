/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Performance counters for TCG, and the tests' backdoor.  docs/lab.md says what is modelled. */
#ifndef I386_TCG_PMU_H
#define I386_TCG_PMU_H

typedef enum { PMU_NOT_MINE, PMU_DONE, PMU_FAULT } PMUAccess;

bool x86_pmu_realize(X86CPU *cpu, Error **errp);
void x86_pmu_reset(CPUX86State *env);
void x86_pmu_set_halted(CPUX86State *env, bool halted);

/* Amends the registers that CPUID has just filled. */
void x86_pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf);
bool x86_pmu_rdpmc(CPUX86State *env, uint32_t index, uint64_t *value);
PMUAccess x86_pmu_msr(CPUX86State *env, uint32_t msr, uint64_t *value, bool write);

/* All ones if there is no such register. */
uint64_t x86_pmu_peek(CPUX86State *env, uint32_t msr);

/* @arg is what EBX held. */
void x86_backdoor_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf, uint32_t arg);
void x86_backdoor_wrmsr(CPUX86State *env, uint32_t msr, uint64_t value);

/* The bits to add to what the port gives. */
uint8_t x86_backdoor_inb(uint32_t port);

#endif
