/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guest's memory is found by walking its tables in software, through the
 * direct map, so nothing can fault.  Each frame must belong to the guest.
 */

#include "arch.h"

/*
 * Follows one entry of a guest's page table, EPT or NPT.  Returns whether
 * @frame is now the data page, and not another table.
 */
static bool step_down(uint64_t entry, unsigned int level, unsigned long page,
                      unsigned long *frame)
{
    unsigned long below = (1UL << (level * PAGETABLE_ORDER)) - 1;

    *frame = paddr_to_pfn(entry & PADDR_MASK);
    if ( level && (level > 2 || !(entry & _PAGE_PSE)) )
        return false;

    *frame = (*frame & ~below) | (page & below);

    return true;
}

static uint64_t read_entry(const uint64_t *table, unsigned int level,
                           unsigned long page)
{
    if ( !table )
        return 0;

    return read_atomic(&table[(page >> (level * PAGETABLE_ORDER)) &
                              (L1_PAGETABLE_ENTRIES - 1)]);
}

/* EPT and NPT agree in the bits that matter here: present, large and frame. */
static const void *find_frame(const struct domain *d, unsigned long gfn)
{
    unsigned int level = 4;
    unsigned long mfn;

    if ( is_pv_domain(d) )
        return prof_guest_frame(d, _mfn(gfn));

    if ( gfn >> (level * PAGETABLE_ORDER) )
        return NULL;

    for ( mfn = prof_p2m_root(d); level--; )
    {
        uint64_t entry = read_entry(prof_p2m_table(_mfn(mfn)), level, gfn);

        if ( !(entry & _PAGE_PRESENT) )
            return NULL;
        if ( step_down(entry, level, gfn, &mfn) )
            break;
    }

    return prof_guest_frame(d, _mfn(mfn));
}

unsigned long prof_translate_guest(unsigned long page_table, unsigned int level,
                                   unsigned long address)
{
    const struct domain *d = current->domain;
    unsigned long page = address >> PAGE_SHIFT, frame = page_table;

    if ( is_pv_domain(d) && address >= HYPERVISOR_VIRT_START &&
         address < HYPERVISOR_VIRT_END )
        return 0;

    while ( level-- )
    {
        uint64_t entry = read_entry(find_frame(d, frame), level, page);

        if ( !(entry & _PAGE_PRESENT) )
            return 0;
        if ( step_down(entry, level, page, &frame) )
            break;
    }

    return frame;
}

const void *prof_find_guest_page(unsigned long page_table, unsigned int level,
                                 unsigned long address)
{
    unsigned long frame = prof_translate_guest(page_table, level, address);

    return frame ? find_frame(current->domain, frame) : NULL;
}
