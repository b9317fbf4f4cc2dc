/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Data that link_payload.py extracts from the target hypervisor and adds to the
 * live patch.  The script and this header must agree on these layouts.
 */

#ifndef X86_PROFILER_PAYLOAD_H
#define X86_PROFILER_PAYLOAD_H

#include "compat.h"

/* The base register of the CFA, which is the stack pointer before the call. */
enum { PROF_NO_RULE, PROF_CFA_BY_SP, PROF_CFA_BY_BP };

/* A row of .debug_frame.  It holds from its offset up to the next rule's. */
struct prof_rule {
    uint32_t offset;
    uint16_t cfa_offset;
    uint8_t saved_bp; /* In words below the CFA; 0 if it is still in %rbp. */
    uint8_t base;
};

struct prof_code {
    const char *start, *end;
    const struct prof_rule *rules; /* The first is for offset 0. */
    unsigned long nr_rules;
};

extern const struct prof_code prof_xen_code, prof_own_code;

/*
 * The addresses of the displacements by which idle_loop() reads pm_idle.  The
 * list ends with NULL.
 */
extern int32_t *const prof_idle_operands[];

#endif /* X86_PROFILER_PAYLOAD_H */
