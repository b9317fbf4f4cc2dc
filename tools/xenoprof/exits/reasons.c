// SPDX-License-Identifier: GPL-2.0-or-later
#include "exits/reasons.h"

#include <glib.h>

#define MAX_VM_EXIT 0x7ff
#define MAX_HYPERCALL 63
#define COMMAND_SHIFT 8

#define SVM_FIRST_EXCEPTION 0x40
#define SVM_INTR 0x60
#define SVM_NPF 0x400

const char *const exit_kind_names[NR_EXIT_KINDS] = { "exit", "hypercall", "trap", "emulated" };
const char *const extension_names[NR_EXTENSIONS] = { NULL, "svm", "vmx" };

/* Lists with a word for each number; "-" where there is none. */
static const char svm_from_intr[] =
	"intr nmi smi init vintr cr0_sel_write idtr_read gdtr_read ldtr_read tr_read idtr_write "
	"gdtr_write ldtr_write tr_write rdtsc rdpmc pushf popf cpuid rsm iret swint invd pause hlt "
	"invlpg invlpga ioio msr task_switch ferr_freeze shutdown vmrun vmmcall vmload vmsave stgi "
	"clgi skinit rdtscp icebp wbinvd monitor mwait mwait_conditional xsetbv rdpru efer_write_trap";
static const char svm_from_npf[] = "npf avic_incomplete_ipi avic_noaccel vmgexit";

static const char vmx_exits[] =
	"exception_nmi external_interrupt triple_fault init sipi io_smi other_smi interrupt_window "
	"nmi_window task_switch cpuid getsec hlt invd invlpg rdpmc rdtsc rsm vmcall vmclear vmlaunch "
	"vmptrld vmptrst vmread vmresume vmwrite vmxoff vmxon cr_access dr_access io_instruction "
	"msr_read msr_write invalid_guest_state msr_loading - mwait monitor_trap_flag - monitor pause "
	"mce_during_vmentry - tpr_below_threshold apic_access eoi_induced gdtr_idtr ldtr_tr "
	"ept_violation ept_misconfig invept rdtscp preemption_timer invvpid wbinvd xsetbv apic_write "
	"rdrand invpcid vmfunc encls rdseed pml_full xsaves xrstors - - umwait tpause - - - - - "
	"bus_lock notify";

static const char vectors[] = "de db nmi bp of br ud nm df - ts np ss gp pf - mf ac mc xm ve cp";

static const char hypercalls[] =
	"set_trap_table mmu_update set_gdt stack_switch set_callbacks fpu_taskswitch sched_op_compat "
	"platform_op set_debugreg get_debugreg update_descriptor - memory_op multicall "
	"update_va_mapping set_timer_op event_channel_op_compat xen_version console_io "
	"physdev_op_compat grant_table_op vm_assist update_va_mapping_otherdomain iret vcpu_op "
	"set_segment_base mmuext_op xsm_op nmi_op sched_op callback_op xenoprof_op event_channel_op "
	"physdev_op hvm_op sysctl domctl kexec_op tmem_op argo_op xenpmu_op dm_op hypfs_op - - - - - "
	"mca paging_domctl_cont";

/* The subcommands of the hypercalls whose first argument Xen traces. */
static const char *const commands[MAX_HYPERCALL + 1] = {
	[20] = "map_grant_ref unmap_grant_ref setup_table dump_table transfer copy query_size "
	       "unmap_and_replace set_version get_status_frames get_version swap_grant_ref cache_flush",
	[24] = "initialise up down is_up get_runstate_info register_runstate_memory_area "
	       "set_periodic_timer stop_periodic_timer set_singleshot_timer stop_singleshot_timer "
	       "register_vcpu_info send_nmi get_physid register_vcpu_time_memory_area",
	[29] = "yield block shutdown poll remote_shutdown shutdown_code watchdog pin_override",
};

/* By the event's number in the trace. */
static const char emulations[] =
	"- - - - - forced_invalid_op privileged_op segment_4gb fpu_restore paging_fixup "
	"gdt_ldt_fault page_table_write";

struct reason vm_exit_reason(uint32_t number)
{
	uint16_t basic = number; /* VMX has flags above it. */

	return (struct reason){ EXIT_VM, basic <= MAX_VM_EXIT ? basic : CODE_INVALID };
}

struct reason hypercall_reason(uint32_t number, uint32_t command)
{
	if (number > MAX_HYPERCALL)
		return (struct reason){ EXIT_HYPERCALL, CODE_INVALID };
	if (commands[number] && command <= MAX_HYPERCALL)
		number |= (command + 1) << COMMAND_SHIFT;
	return (struct reason){ EXIT_HYPERCALL, number };
}

bool is_only_svm(struct reason reason)
{
	return reason.kind == EXIT_VM && reason.code >= SVM_INTR && reason.code != CODE_INVALID;
}

/* Gives the number in hex if @list has no name for it. */
static char *name_from(const char *prefix, const char *list, unsigned int first,
		       unsigned int number)
{
	g_auto(GStrv) words = g_strsplit(list, " ", -1);

	if (number - first < g_strv_length(words) && *words[number - first] != '-')
		return g_strconcat(prefix, words[number - first], NULL);
	return g_strdup_printf("%s%#x", prefix, number);
}

static char *svm_name(unsigned int code)
{
	if (code < SVM_FIRST_EXCEPTION)
		return g_strdup_printf("%cr%u_%s", code & 0x20 ? 'd' : 'c', code & 0xf,
				       code & 0x10 ? "write" : "read");
	if (code < SVM_INTR)
		return name_from("exception_", vectors, 0, code - SVM_FIRST_EXCEPTION);
	if (code < SVM_NPF)
		return name_from("", svm_from_intr, SVM_INTR, code);
	return name_from("", svm_from_npf, SVM_NPF, code);
}

static char *hypercall_name(unsigned int code)
{
	unsigned int number = code & MAX_HYPERCALL, command = code >> COMMAND_SHIFT;
	g_autofree char *name = name_from("", hypercalls, 0, number);
	g_autofree char *prefix = g_strconcat(name, ":", NULL);

	return command ? name_from(prefix, commands[number], 0, command - 1) :
			 g_steal_pointer(&name);
}

char *reason_name(struct reason reason, enum extension extension)
{
	if (reason.code == CODE_INVALID)
		return g_strdup("invalid");

	switch (reason.kind) {
	case EXIT_VM:
		return extension == EXTENSION_SVM ? svm_name(reason.code) :
						    name_from("", vmx_exits, 0, reason.code);
	case EXIT_HYPERCALL:
		return hypercall_name(reason.code);
	case EXIT_TRAP:
		return name_from("exception_", vectors, 0, reason.code);
	default:
		return name_from("", emulations, 0, reason.code);
	}
}
