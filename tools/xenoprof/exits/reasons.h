/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reasons for which a guest enters Xen. */
#ifndef XENOPROF_EXITS_REASONS_H
#define XENOPROF_EXITS_REASONS_H

#include <stdbool.h>
#include <stdint.h>

enum exit_kind { EXIT_VM, EXIT_HYPERCALL, EXIT_TRAP, EXIT_EMULATED, NR_EXIT_KINDS };

extern const char *const exit_kind_names[NR_EXIT_KINDS];

/* SVM and VMX number their exits differently. */
enum extension { EXTENSION_UNKNOWN, EXTENSION_SVM, EXTENSION_VMX, NR_EXTENSIONS };

extern const char *const extension_names[NR_EXTENSIONS];

/* A guest chooses its hypercalls' numbers, so all invalid numbers share one code. */
#define CODE_INVALID 0xffff

struct reason {
	uint16_t kind, code;
};

struct reason vm_exit_reason(uint32_t number);
struct reason hypercall_reason(uint32_t number, uint32_t command);

/* Whether only SVM has this exit number.  Any SVM trace has such exits, if only for interrupts. */
bool is_only_svm(struct reason reason);

char *reason_name(struct reason reason, enum extension extension);

#endif
