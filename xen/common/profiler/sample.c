/* SPDX-License-Identifier: GPL-2.0-only */

#include "arch.h"
#include "domains.h"
#include "link.h"
#include "loads.h"
#include "wake.h"

struct prof_ring *prof_current_ring(void)
{
    const struct vcpu *curr = current;
    struct prof_buffer *buffer =
        ACCESS_ONCE(prof_buffers[curr->domain->domain_id]);

    return buffer ? &buffer->rings[curr->vcpu_id]
                  : &prof_unattached->rings[smp_processor_id()];
}

struct whole_sample {
    struct xenoprof2_sample sample;
    struct xenoprof2_task_part task;
    uint64_t room_for_waiter;
    struct xenoprof2_words_part room_for_words;
};

static bool is_of_collector(const struct whole_sample *whole)
{
    return whole->sample.record.size > sizeof(whole->sample) &&
           whole->task.record.type == XENOPROF2_PART_TASK &&
           is_control_domain(current->domain) &&
           (uint32_t)whole->task.ids == prof_stack_limits.own_pid;
}

/* If the ring has no room for the stack, the sample is stored without it. */
static bool put_with_stack(struct prof_ring *ring,
                           const struct whole_sample *whole,
                           const struct cpu_user_regs *regs)
{
    const struct xenoprof2_sample *sample = &whole->sample;
    unsigned int size = sample->record.size;
    unsigned int room = min(size + prof_stack_room, ring->size / 4);
    struct xenoprof2_record *record = NULL;
    struct prof_parts parts;

    if ( room >= size + XENOPROF2_MIN_STACK_ROOM )
        record = prof_ring_reserve_for_stack(ring, room);
    if ( !record )
        return prof_ring_put(ring, &sample->record);

    memcpy(record, sample, size);
    parts.next = (unsigned char *)record + size;
    parts.end = (unsigned char *)record + room;
    prof_stack_capture(&parts, regs,
                       sample->mode == XENOPROF2_MODE_KERNEL ||
                           sample->mode == XENOPROF2_MODE_USER,
                       !is_of_collector(whole));
    record->size = size = parts.next - (unsigned char *)record;

    return prof_ring_commit(ring, size);
}

static void add_waiter(struct whole_sample *whole, const struct vcpu *v)
{
    const struct xenoprof2_waiter_part part = {
        .record = { XENOPROF2_PART_WAITER, sizeof(part) },
        .domid = v->domain->domain_id,
        .vcpu = v->vcpu_id,
    };

    BUILD_BUG_ON(sizeof(part) != sizeof(whole->room_for_waiter));

    memcpy((char *)whole + whole->sample.record.size, &part, sizeof(part));
    whole->sample.record.size += sizeof(part);
}

/* @regs may be NULL. */
static void store(struct whole_sample *whole, const struct prof_cause *cause,
                  const struct cpu_user_regs *regs)
{
    struct xenoprof2_sample *sample = &whole->sample;
    const struct vcpu *curr = current, *waiter = prof_waiter();
    struct prof_ring *ring = prof_current_ring();
    struct prof_guest_vcpu *guest_vcpu = ACCESS_ONCE(ring->guest_vcpu);
    unsigned int cpu = smp_processor_id();

    sample->record.type = XENOPROF2_RECORD_SAMPLE;
    sample->record.size = sizeof(*sample);
    sample->domid = curr->domain->domain_id;
    sample->vcpu = curr->vcpu_id;
    sample->cpu = cpu;
    sample->time = NOW();
    sample->period = cause->period;
    sample->event = cause->event;

    write_atomic(&prof_cpus[cpu].taken, prof_cpus[cpu].taken + 1);
    if ( cause->throttled )
        prof_ring_note_throttle(ring);

    if ( cause->excluded_modes & (1U << sample->mode) )
    {
        prof_ring_filter(ring);
        return;
    }

    if ( guest_vcpu &&
         prof_guest_note_sample(guest_vcpu, sample, &whole->task) )
        sample->record.size += sizeof(whole->task);
    if ( waiter )
        add_waiter(whole, waiter);
    if ( prof_loads_run(sample, (void *)((char *)whole + sample->record.size)) )
        sample->record.size += sizeof(whole->room_for_words);

    if ( prof_stack_room && regs && sample->mode != XENOPROF2_MODE_IDLE
             ? put_with_stack(ring, whole, regs)
             : prof_ring_put(ring, &sample->record) )
        prof_wake_later();
}

static void take(const struct cpu_user_regs *regs, enum prof_trigger trigger,
                 const struct prof_cause *cause)
{
    struct whole_sample whole;
    struct xenoprof2_sample *sample = &whole.sample;

    *sample = (struct xenoprof2_sample){};
    if ( !prof_classify(regs, trigger, sample) )
    {
        unsigned int own_irqs = trigger == PROF_BY_IRQ;

        if ( prof_this_cpu()->is_asleep && is_idle_vcpu(current) &&
             local_irq_count(smp_processor_id()) == own_irqs )
            sample->mode = XENOPROF2_MODE_IDLE;
        else
            sample->mode = XENOPROF2_MODE_XEN;
    }

    store(&whole, cause, regs);
}

void prof_sample(const struct cpu_user_regs *regs, enum prof_trigger trigger,
                 uint64_t period)
{
    take(regs, trigger, &(struct prof_cause){ .period = period });
}

void prof_sample_event(const struct cpu_user_regs *regs,
                       enum prof_trigger trigger,
                       const struct prof_cause *cause)
{
    take(regs, trigger, cause);
}

void noinline prof_sample_caller(uint64_t period)
{
    /*
     * A CPU whose APIC timer stops in deep sleep runs its timers with no timer
     * interrupt, so the idle vCPU counts as idle here.
     */
    struct whole_sample whole = {
        .sample.ip = (unsigned long)__builtin_return_address(0),
        .sample.mode =
            is_idle_vcpu(current) ? XENOPROF2_MODE_IDLE : XENOPROF2_MODE_XEN,
    };

    ASSERT(!local_irq_is_enabled());
    store(&whole, &(struct prof_cause){ .period = period }, NULL);
}
