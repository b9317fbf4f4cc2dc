// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What tests need of a machine and cannot get through Xen.  They ask by CPUID
 * leaves that no real CPU has, which work in a PV domain's programs.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "hw/i386/apic_internal.h"
#include "hw/nmi.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"

#include "pmu.h"

#define LEAF_PEEK 0x8fff0000 /* EDX:EAX = MSR number ECX of CPU number EBX. */
#define LEAF_DEAFEN 0x8fff0001 /* This CPU takes no more maskable interrupts. */
#define LEAF_NMI 0x8fff0002 /* As the monitor's "nmi" does. */
#define LEAF_STATUS 0x8fff0003 /* The port shows the errors in ECX.  EAX = its reads so far. */
#define LEAF_MUTE 0x8fff0004 /* CPU number EBX raises no more overflow interrupts. */

#define NMI_STATUS_PORT 0x61
#define MSR_AMD_PATCH_LOADER 0xc0010020
#define PATCH_ID_OFFSET 4

static uint32_t status_errors, status_reads;

uint8_t x86_backdoor_inb(uint32_t port)
{
	if (port != NMI_STATUS_PORT)
		return 0;
	qatomic_inc(&status_reads);
	return qatomic_read(&status_errors);
}

/* Any microcode loads, and changes nothing but the revision. */
void x86_backdoor_wrmsr(CPUX86State *env, uint32_t msr, uint64_t value)
{
	if (msr == MSR_AMD_PATCH_LOADER)
		env_archcpu(env)->ucode_rev = cpu_ldl_data(env, value + PATCH_ID_OFFSET);
}

void x86_backdoor_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf, uint32_t arg)
{
	CPUState *other = leaf == LEAF_PEEK || leaf == LEAF_MUTE ? qemu_get_cpu(arg) : NULL;

	if (leaf == LEAF_PEEK) {
		uint64_t value = other ? x86_pmu_peek(&X86_CPU(other)->env, subleaf) : UINT64_MAX;

		env->regs[R_EAX] = (uint32_t)value;
		env->regs[R_EDX] = value >> 32;
	} else if (leaf == LEAF_DEAFEN) {
		APIC_COMMON(env_archcpu(env)->apic_state)->tpr = 0xff;
	} else if (leaf == LEAF_NMI) {
		qemu_mutex_lock_iothread();
		env_cpu(env)->can_do_io = 1;
		nmi_monitor_handle(0, &error_fatal);
		qemu_mutex_unlock_iothread();
	} else if (leaf == LEAF_STATUS) {
		qatomic_set(&status_errors, subleaf);
		env->regs[R_EAX] = qatomic_read(&status_reads);
	} else if (leaf == LEAF_MUTE && other) {
		X86_CPU(other)->pmu_mute = true;
	}
}
