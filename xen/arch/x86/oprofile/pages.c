/* SPDX-License-Identifier: GPL-2.0-only */

#include <xen/vmap.h>

#include "inject.h"
#include "pages.h"

int prof_pages_alloc(struct prof_pages *pages, unsigned int nr)
{
    unsigned int available = prof_fails_now() ? nr / 2 : nr;

    *pages = (struct prof_pages){};
    pages->mfns = prof_or_null(xmalloc_array(mfn_t, nr));
    if ( !pages->mfns )
        return -ENOMEM;

    while ( pages->nr < available )
    {
        struct page_info *page = alloc_domheap_page(dom_xen, MEMF_no_refcount);

        if ( !page )
            break;

        /*
         * This fails only if the control domain guessed the frame and is
         * misusing it.  Then the page is not ours to free.
         */
        if ( !get_page_and_type(page, dom_xen, PGT_writable_page) )
            break;

        pages->mfns[pages->nr++] = page_to_mfn(page);
    }

    if ( pages->nr == nr )
        pages->va = prof_or_null(prof_vmap(pages->mfns, nr));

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

    if ( pages->va )
    {
        /* The heap does not scrub a live domain's pages. */
        memset(pages->va, 0, (size_t)pages->nr * PAGE_SIZE);
        prof_vunmap(pages->va, pages->nr);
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
