/* SPDX-License-Identifier: GPL-2.0-only */

#include "buffer.h"
#include "guest.h"
#include "sample.h"
#include "session.h"

DEFINE_PER_CPU(bool, profiler_asleep);

static cpumask_t ticking_cpus;
static uint64_t cpu0_ticks;

struct prof_ring *prof_current_ring(void)
{
    const struct vcpu *curr = current;
    struct prof_buffer *buffer = prof_domain_buffer(curr->domain);

    return buffer ? &buffer->rings[curr->vcpu_id]
                  : &prof_unattached->rings[smp_processor_id()];
}

static void store(struct xenoprof2_sample *sample,
                  const struct prof_cause *cause)
{
    const struct vcpu *curr = current;
    struct prof_ring *ring = prof_current_ring();
    unsigned int cpu = smp_processor_id();

    sample->record.type = XENOPROF2_RECORD_SAMPLE;
    sample->record.size = sizeof(*sample);
    sample->domid = curr->domain->domain_id;
    sample->vcpu = curr->vcpu_id;
    sample->cpu = cpu;
    sample->time = NOW();
    sample->period = cause->period;
    sample->event = cause->event;

    if ( !cpu )
        write_atomic(&cpu0_ticks, cpu0_ticks + 1);
    if ( unlikely(!cpumask_test_cpu(cpu, &ticking_cpus)) )
        cpumask_set_cpu(cpu, &ticking_cpus);

    if ( cause->throttled )
        prof_ring_note_throttle(ring);

    if ( cause->excluded_modes & (1U << sample->mode) )
        prof_ring_filter(ring);
    else if ( prof_ring_put(ring, &sample->record) )
        prof_session_wake_later();
}

static void take(const struct cpu_user_regs *regs, enum prof_trigger trigger,
                 const struct prof_cause *cause)
{
    struct xenoprof2_sample sample = {};

    if ( !prof_classify_guest(regs, trigger, &sample) )
    {
        unsigned int own_irqs = trigger == PROF_BY_IRQ;

        sample.ip = regs->rip;

        if ( this_cpu(profiler_asleep) &&
             local_irq_count(smp_processor_id()) == own_irqs )
            sample.mode = XENOPROF2_MODE_IDLE;
        else
            sample.mode = XENOPROF2_MODE_XEN;

        if ( !(regs->eflags & X86_EFLAGS_IF) )
            sample.flags = XENOPROF2_SAMPLE_IRQS_OFF;
    }

    store(&sample, cause);
}

void prof_sample(const struct cpu_user_regs *regs, enum prof_trigger trigger,
                 uint64_t period)
{
    take(regs, trigger, &(struct prof_cause){ .period = period });
}

void prof_sample_event(const struct cpu_user_regs *regs,
                       const struct prof_cause *cause)
{
    take(regs, PROF_BY_NMI, cause);
}

void noinline prof_sample_caller(uint64_t period)
{
    /* A CPU whose APIC timer stops in deep sleep is woken in this way. */
    struct xenoprof2_sample sample = {
        .ip = (unsigned long)__builtin_return_address(0),
        .mode =
            is_idle_vcpu(current) ? XENOPROF2_MODE_IDLE : XENOPROF2_MODE_XEN,
    };

    ASSERT(!local_irq_is_enabled());
    store(&sample, &(struct prof_cause){ .period = period });
}

void prof_reset_ticks(void)
{
    cpu0_ticks = 0;
}

void prof_forget_ticking_cpus(void)
{
    cpumask_clear(&ticking_cpus);
}

uint64_t prof_ticks(void)
{
    return read_atomic(&cpu0_ticks);
}

unsigned int prof_ticking_cpus(void)
{
    unsigned int cpu, nr = 0;

    for_each_online_cpu ( cpu )
        nr += cpumask_test_cpu(cpu, &ticking_cpus);

    return nr;
}
