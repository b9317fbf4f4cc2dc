/* SPDX-License-Identifier: GPL-2.0-only */
/* What an architecture gives the core. */

#ifndef PROFILER_ARCH_H
#define PROFILER_ARCH_H

#include "sample.h"
#include "source.h"

int prof_arch_init(void);
void prof_arch_exit(void);

/* The session's lock is held for the calls from here to prof_peek_vcpu(). */
void prof_arch_describe(struct xenoprof2_info *info);

/* Called at each heartbeat.  Returns whether an NMI of ours can still come. */
bool prof_arch_watch(void);

/* No source may be running for these two calls. */
int prof_counters_set_events(const struct xenoprof2_events *events);
int prof_stacks_configure(const struct xenoprof2_stacks *settings);

void prof_counters_describe(struct xenoprof2_pmu *info, bool nmis_are_quiet);
void prof_peek_vcpu(const struct vcpu *v, struct xenoprof2_peek *peek);

extern const struct prof_source prof_nmi_timer_source;
extern const struct prof_source prof_counters_source;
extern const struct prof_source prof_meter_source;

/* Everything from here on is safe in NMI context. */

/*
 * Fill in the sample's address and flags.  If guest code was interrupted, also
 * fill in its mode and address space, and return true.
 */
bool prof_classify(const struct cpu_user_regs *regs, enum prof_trigger trigger,
                   struct xenoprof2_sample *sample);

/* The guest frame that the current guest maps at @address, or 0. */
unsigned long prof_translate_guest(unsigned long page_table, unsigned int level,
                                   unsigned long address);

/* Xen's mapping of the current guest's page at @address, or NULL. */
const void *prof_find_guest_page(unsigned long page_table, unsigned int level,
                                 unsigned long address);

/* A record that is being filled with parts, in a ring. */
struct prof_parts {
    unsigned char *next, *end;
};

/* The most bytes that one sample's stack parts take; 0 if stacks are off. */
extern unsigned int prof_stack_room;

extern struct xenoprof2_stacks prof_stack_limits;

/* Adds parts with Xen's callers, and what unwinding the guest needs. */
void prof_stack_capture(struct prof_parts *parts,
                        const struct cpu_user_regs *regs, bool in_guest,
                        bool with_user);

/* Handles the overflow interrupt, and returns how many counters overflowed. */
unsigned int prof_counters_interrupt(const struct cpu_user_regs *regs);

/* Call on the counter's CPU.  Cannot fault on a started counter. */
struct prof_counter;
uint64_t prof_counter_read(const struct prof_counter *counter);

#endif /* PROFILER_ARCH_H */
