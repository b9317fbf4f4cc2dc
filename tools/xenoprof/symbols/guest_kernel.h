/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding a running Linux, and its symbols, in a guest's memory. */
#ifndef XENOPROF_SYMBOLS_GUEST_KERNEL_H
#define XENOPROF_SYMBOLS_GUEST_KERNEL_H

#include "symbols/known_kernels.h"
#include "symbols/placement.h"

/* The most pages that finding a kernel may read. */
#define GUEST_KERNEL_MAX_PAGES 32768

/* The addresses of the symbols that lead to a kernel's tasks.  Each is 0 if it is missing. */
struct task_landmarks {
	uint64_t current_task, vcpu_id; /* In each CPU's area. */
	uint64_t per_cpu_offsets, page_table, direct_map, page_structs, system_state;
};

/* What is kept, to follow the kernel after it has been found. */
struct guest_kernel {
	uint64_t modules; /* The head of the list of modules, or 0. */
	uint64_t btf_start, btf_end;
	struct orc_place orc;
	struct task_landmarks tasks;
	uint64_t signature_at;
	uint8_t signature[64];
};

/*
 * facts->syscall_entry, if it is known, shortens the search.  The file may have another guest's
 * slide.  The error message gives only the cause, and no remedy.
 */
struct symbol_file *find_guest_kernel(GQueue *known_kernels, struct guest_memory *memory,
				      struct guest_kernel *kernel, struct kernel_facts *facts,
				      GError **error);

/* False once the guest has gone on to another kernel, as by kexec. */
bool guest_kernel_is_there(struct guest_memory *memory, const struct guest_kernel *kernel);

/* Fills in everything but the signature. */
struct guest_kernel kernel_landmarks(const struct symbol_list *list, uint64_t slide);

#endif
