/* SPDX-License-Identifier: GPL-2.0-only */

#include "nmi_relay.h"

/* An NMI that is this late was swallowed, as by a live patch. */
#define RESEND_AFTER MILLISECS(500)

/* Not per-CPU data, which is freed while an NMI elsewhere may still use it. */
static struct {
    s_time_t sent_at; /* 0 when no tick is on its way. */
} __cacheline_aligned mailbox[NR_CPUS];

static void send(unsigned int cpu, s_time_t now)
{
    s_time_t sent_at = read_atomic(&mailbox[cpu].sent_at);

    /* One at a time: a second NMI would find nothing to explain it. */
    if ( sent_at && now - sent_at < RESEND_AFTER )
        return;

    write_atomic(&mailbox[cpu].sent_at, now);
    prof_send_nmi(cpu);
}

void prof_relay_send(unsigned int cpu, s_time_t now)
{
    unsigned int node = cpu * PROF_RELAY_FANOUT + 1;

    /* Depth first, standing in for CPUs that are offline. */
    for ( ;; )
    {
        if ( node < nr_cpu_ids )
        {
            if ( !cpu_online(node) )
            {
                node = node * PROF_RELAY_FANOUT + 1;
                continue;
            }

            send(node, now);
        }

        while ( node % PROF_RELAY_FANOUT == 0 ) /* Its parent's last child. */
        {
            node = (node - 1) / PROF_RELAY_FANOUT;
            if ( node == cpu )
                return;
        }

        node++;
    }
}

bool prof_relay_is_due(unsigned int cpu)
{
    return read_atomic(&mailbox[cpu].sent_at);
}

void prof_relay_finish(unsigned int cpu)
{
    write_atomic(&mailbox[cpu].sent_at, 0);
}
