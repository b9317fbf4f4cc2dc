/* SPDX-License-Identifier: GPL-2.0-only */
/* Arm has no NMI, so the profiler has little to set up or to wait for. */

#include <xen/symbols.h>

#include <public/platform.h>

#include "pmu.h"

int prof_arch_init(void)
{
    prof_pmu_find_irq();

    return 0;
}

void prof_arch_exit(void) {}

void prof_arch_describe(struct xenoprof2_info *info) {}

bool prof_arch_watch(void)
{
    return false;
}

static bool is_never_available(void)
{
    return false;
}

const struct prof_source prof_nmi_timer_source = {
    .available = is_never_available,
};

/* XENPF_get_symbol, which Xen itself has only on x86. */
int prof_get_symbol(struct xenpf_symdata *request)
{
    char name[KSYM_NAME_LEN + 1];
    uint32_t room = request->namelen;
    unsigned long address;
    int rc = xensyms_read(&request->symnum, &request->type, &address, name);

    if ( rc )
        return rc;

    request->address = address;
    request->namelen = strlen(name) + 1;

    return copy_to_guest(request->name, name, min(room, request->namelen))
               ? -EFAULT
               : 0;
}
