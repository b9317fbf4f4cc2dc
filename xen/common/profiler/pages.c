/* SPDX-License-Identifier: GPL-2.0-only */

#include "inject.h"
#include "pages.h"

/* Adds 2^@order contiguous pages. */
static bool add_pages(struct prof_pages *pages, unsigned int order)
{
    struct page_info *page =
        alloc_domheap_pages(dom_xen, order, MEMF_no_refcount);
    unsigned int i, before = pages->nr;

    /*
     * Taking a page fails only if the control domain guessed the frame and is
     * misusing it.  Then the page is not ours to free.
     */
    for ( i = 0; page && i < (1U << order); i++ )
        if ( prof_get_shared_page(page + i) )
            pages->mfns[pages->nr++] = page_to_mfn(page + i);

    return pages->nr - before == 1U << order;
}

int prof_pages_alloc(struct prof_pages *pages, unsigned int nr)
{
    unsigned int available = prof_fails_now() ? nr / 2 : nr;

    ASSERT(prof_is_allocating() && nr && !(nr & (nr - 1)));

    *pages = (struct prof_pages){};
    pages->mfns = prof_or_null(xmalloc_array(mfn_t, nr));
    if ( !pages->mfns )
        return -ENOMEM;

    /* Contiguous pages need no vmap(), whose removal flushes for each page. */
    if ( available == nr && !prof_fails_now() &&
         add_pages(pages, get_order_from_pages(nr)) &&
         arch_mfns_in_directmap(mfn_x(pages->mfns[0]), nr) )
        pages->va = mfn_to_virt(mfn_x(pages->mfns[0]));
    else
    {
        while ( pages->nr < available && add_pages(pages, 0) )
            continue;

        pages->is_scattered = true;
        if ( pages->nr == nr )
            pages->va = prof_or_null(vmap(pages->mfns, nr));
    }

    if ( !pages->va )
    {
        prof_pages_free(pages);
        return -ENOMEM;
    }

    memset(pages->va, 0, (size_t)nr * PAGE_SIZE);

    return 0;
}

void prof_pages_free(struct prof_pages *pages)
{
    unsigned int i;

    ASSERT(prof_is_allocating());

    if ( pages->va )
    {
        /* The heap does not scrub a live domain's pages. */
        memset(pages->va, 0, (size_t)pages->nr * PAGE_SIZE);
        if ( pages->is_scattered )
            vunmap(pages->va);
    }

    for ( i = 0; i < pages->nr; i++ )
    {
        struct page_info *page = mfn_to_page(pages->mfns[i]);

        put_page_alloc_ref(page);
        put_page_and_type(page);
    }

    xfree(pages->mfns);
    *pages = (struct prof_pages){};
}

unsigned long prof_pages_used(void)
{
    return ACCESS_ONCE(dom_xen->extra_pages);
}
