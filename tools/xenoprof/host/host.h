/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Xen host that we run on.  Only this directory calls Xen's libraries. */
#ifndef XENOPROF_HOST_HOST_H
#define XENOPROF_HOST_HOST_H

#include "session/model.h"

/* Fails, with the reason, unless we are root in a Xen host's control domain. */
struct host *host_open(GError **error);
void host_close(struct host *host);
typedef struct host Host;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_close)

bool host_check_root(GError **error);

uint32_t host_own_domid(const struct host *host);

/* The domains that are alive.  Their keys are 0. */
GPtrArray *host_list_domains(struct host *host, GError **error);

/* NULL if the toolstack has given it none. */
char *host_domain_name(struct host *host, uint32_t domid);

/* Of an HVM domain.  It is unknown once the domain with that UUID, @handle, has gone. */
enum pvh host_domain_pvh(struct host *host, uint32_t domid, const uint8_t handle[16]);

char *format_uuid(const uint8_t handle[16]);

/* NULL if Xen has none. */
char *host_xen_build_id(struct host *host);
struct symbol_list *host_xen_symbols(struct host *host, GError **error);

#endif
