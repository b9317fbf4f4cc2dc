/* SPDX-License-Identifier: GPL-2.0-only */

#include "arch.h"
#include "domains.h"
#include "loads.h"
#include "wake.h"

static bool are_valid(const struct xenoprof2_loads *request)
{
    unsigned int i;

    for ( i = 0; i < XENOPROF2_NR_LOADS; i++ )
        if ( request->loads[i].base > i ||
             (request->loads[i].size != 4 && request->loads[i].size != 8) )
            return false;

    return request->paging_levels == 4 || request->paging_levels == 5;
}

int prof_loads_set(const struct xenoprof2_loads *request)
{
    const struct prof_buffer *buffer = prof_domains_find(request->buffer);
    struct xenoprof2_loads *own, next = *request;

    if ( request->address && !are_valid(request) )
        return -EINVAL;
    if ( !buffer || buffer->layout.id != request->buffer || !buffer->domain ||
         is_idle_domain(buffer->domain) || buffer->domain->is_dying ||
         request->vcpu >= buffer->layout.nr_rings )
        return -ESRCH;
    if ( buffer->layout.flags & XENOPROF2_BUFFER_DENIED )
        return -EACCES;

    own = &buffer->vcpus
               ->vcpus[array_index_nospec(next.vcpu, buffer->layout.nr_rings)]
               .loads;

    /* No NMI may see a mixture of the old and the new loads. */
    if ( own->address )
    {
        write_atomic(&own->address, 0);
        prof_synchronize();
    }
    next.address = 0;
    *own = next;
    smp_wmb();
    write_atomic(&own->address, request->address);

    return 0;
}

bool prof_loads_run(const struct xenoprof2_sample *sample,
                    struct xenoprof2_words_part *part)
{
    const struct vcpu *curr = current;
    const struct prof_buffer *buffer =
        ACCESS_ONCE(prof_buffers[curr->domain->domain_id]);
    const struct xenoprof2_loads *all =
        buffer ? &ACCESS_ONCE(buffer->vcpus)->vcpus[curr->vcpu_id].loads : NULL;
    uint64_t first = all ? read_atomic(&all->address) : 0, last_page = 0;
    const char *page = NULL;
    unsigned int i;

    if ( !first )
        return false;
    smp_rmb();

    *part = (struct xenoprof2_words_part){
        .record = { XENOPROF2_PART_WORDS, sizeof(*part) },
    };
    for ( i = 0; i < XENOPROF2_NR_LOADS; i++ )
    {
        const struct xenoprof2_load *load = &all->loads[i];
        uint64_t address =
            (load->base ? part->words[load->base - 1] : first) + load->offset;
        const void *word;

        if ( !page || address / PAGE_SIZE != last_page )
            page = prof_find_guest_page(all->page_table, all->paging_levels,
                                        address);
        last_page = address / PAGE_SIZE;
        if ( !page || (address & (load->size - 1)) )
            return false;

        word = page + address % PAGE_SIZE;
        part->words[i] = load->size == 4 ? read_atomic((const uint32_t *)word)
                                         : read_atomic((const uint64_t *)word);
        if ( !prof_guest_still_owns(page) )
            return false;
    }

    if ( sample->mode == XENOPROF2_MODE_USER )
        part->code_frame = prof_translate_guest(sample->address_space,
                                                all->paging_levels, sample->ip);

    return true;
}
